import { comesFrom } from "../data/trace.js";
import { choice, make, styled } from "../ui/dom.js";
import { whole } from "../ui/format.js";
import { matchingRows } from "../ui/search.js";
import { VirtualList } from "../ui/virtual-list.js";
import { hasBlame, largest } from "./costs.js";

/** @import { Frame, Row } from "../data/types.js" */
/** @import { Session } from "../ui/session.js" */
/** @import { Costs } from "./costs.js" */

const HEADINGS = ["Address", "Share", "Cycles", "Hits", "Instruction", "Source"];

/** @type {[string, string][]} */
const COSTS = [
  ["stalled", "stalled cycles"],
  ["cycles", "all cycles"],
  ["blamed", "matrix pipe left idle (modelled)"],
];

/** The instructions that ran. */
export class IsaPane {
  /** @type {boolean[] | null} */
  #matches = null;
  #scope = make("span", "hint");

  /**
   * @param {Session} session
   * @param {Costs} costs
   */
  constructor(session, costs) {
    this.session = session;
    this.costs = costs;
    const { code } = session.trace.dispatch;
    this.list = new VirtualList(
      "Instructions",
      (row) => this.#line(row),
      (row) => session.selectRow(row),
      (row) => session.jumpToRow(row),
    );
    this.list.count = code.length;
    const offered = COSTS.filter(([name]) => name !== "blamed" || hasBlame(session.trace));
    this.shading = choice("Shade by", offered, (cost) => session.set({ cost }));
    const headings = make("div", "line heads", ...HEADINGS.map((name) => make("span", {}, name)));
    const bar = make("div", "bar", this.shading.element, this.#scope);

    /** @type {(least: number, text: (row: Row) => string) => string} */
    const width = (least, text) => `${Math.max(least, largest(code.map((row) => text(row).length)))}ch`;
    this.element = styled(make("div", "isa pane", bar, headings, this.list.element), {
      "--address": width(8, ({ pc }) => pc),
      "--cost": width(7, ({ cycles }) => whole(cycles)),
      "--hits": width(5, ({ hits }) => whole(hits)),
    });
    session.watch(["search"], () => (this.#matches = matchingRows(session.trace, session.state.search)));
  }

  /** @param {Costs} costs */
  shade(costs) {
    const { code, files } = this.session.trace.dispatch;
    const advice = files.length === 0 && code.length > 0 ? "no line info: compile with -g" : "";
    this.costs = costs;
    this.shading.select.value = costs.name;
    this.#scope.textContent = this.session.state.range ? "in the range" : advice;
  }

  followSelection() {
    const { row, line } = this.session.state;
    this.list.selected = row ?? -1;
    const shown = row ?? this.costliestRow(line);
    if (shown >= 0) this.list.reveal(shown);
  }

  /**
   * Of those that come from a source line; -1 if none does.
   * @param {Frame | null} line
   */
  costliestRow(line) {
    const { rows } = this.costs;
    let best = -1;
    this.session.trace.dispatch.code.forEach((row, at) => {
      if (comesFrom(row, line) && (best < 0 || rows[at] > rows[best])) best = at;
    });
    return best;
  }

  /** @param {number} index */
  #line(index) {
    const { session, costs } = this;
    const row = session.trace.dispatch.code[index];
    const text = this.#matches?.[index] ? make("mark", {}, row.text) : row.text;
    const line = costs.shadedLine(
      row.pc,
      costs.rows[index],
      costs.rowPeak,
      make("span", "cost", whole(costs.rows[index])),
      make("span", "hits", whole(costs.hits[index])),
      make("span", { class: "text", title: row.text }, text),
      make("span", "place", make("bdi", {}, session.trace.placeOf(row))),
    );
    line.classList.toggle("linked", comesFrom(row, session.state.line));
    line.classList.toggle("in-loop", row.in_focus);
    return line;
  }
}
