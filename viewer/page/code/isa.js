import { comesFrom } from "../data/listing.js";
import { choice, make, styled } from "../ui/dom.js";
import { whole } from "../ui/format.js";
import { VirtualList } from "../ui/virtual-list.js";
import { costsOf, largest } from "./costs.js";

/** @import { Frame, Row } from "../data/types.js" */
/** @import { Session } from "../ui/session.js" */
/** @import { Costs } from "./costs.js" */

/** The instructions that ran, or that were sampled. */
export class IsaPane {
  /** @type {boolean[] | null} */
  #matches = null;
  #coverage = make("span", "hint");
  #costHeading = make("span", "cost");

  /**
   * @param {Session} session
   * @param {Costs} costs
   */
  constructor(session, costs) {
    this.session = session;
    this.costs = costs;
    const { listing } = session.trace;
    const { code } = listing;
    this.list = new VirtualList(
      "Instructions",
      (row) => this.#line(row),
      (row) => session.selectRow(row),
      (row) => session.jumpToRow(row),
    );
    this.list.count = code.length;
    /** @type {[string, string][]} */
    const offered = costsOf(listing).map(({ name, label }) => [name, label]);
    this.shading = choice("Shade by", [["", "the report's cost"], ...offered], (cost) =>
      session.set({ cost }),
    );
    const headings = make(
      "div",
      "line heads",
      make("span", "address", "Address"),
      make("span", "share", "Share"),
      this.#costHeading,
      make("span", "hits", "Hits"),
      make("span", "text", "Instruction"),
      make("span", "place", "Source"),
    );
    const bar = make("div", "bar", this.shading.element, this.#coverage);

    /** @type {(least: number, text: (row: Row) => string) => string} */
    const width = (least, text) => `${Math.max(least, largest(code.map((row) => text(row).length)))}ch`;
    this.element = styled(make("div", "isa pane", bar, headings, this.list.element), {
      "--address": width(7, ({ pc }) => pc ?? ""),
      "--cost": width(9, ({ cycles, samples }) => whole(Math.max(cycles, samples?.total ?? 0))),
      "--hits": width(5, ({ hits }) => whole(hits)),
    });
    session.watch(["search"], () => {
      const { search } = session.state;
      this.#matches = search.trim() ? listing.find(search).matches : null;
    });
  }

  /** @param {Costs} costs */
  shade(costs) {
    const { trace, state } = this.session;
    const advice = trace.listing.files.length === 0 ? "; no line info: compile with -g" : "";
    this.costs = costs;
    this.shading.select.value = state.cost === costs.cost.name ? state.cost : "";
    Object.assign(this.#costHeading, { textContent: costs.cost.heading, title: costs.cost.label });
    this.#coverage.textContent = `${costs.cost.name === "blamed" ? "modelled, " : ""}${costs.coverage}${advice}`;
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
    this.session.trace.listing.code.forEach((row, at) => {
      if (comesFrom(row, line) && (best < 0 || rows[at] > rows[best])) best = at;
    });
    return best;
  }

  /** @param {number} index */
  #line(index) {
    const { session, costs } = this;
    const { listing } = session.trace;
    const row = listing.code[index];
    const text = this.#matches?.[index] ? make("mark", {}, row.text) : row.text;
    const line = costs.shadedLine(
      row.pc ?? "",
      costs.rows[index],
      costs.rowPeak,
      make("span", "cost", whole(costs.rows[index])),
      make("span", "hits", whole(costs.hits[index])),
      make("span", { class: "text", title: row.text }, text),
      make("span", "place", make("bdi", {}, listing.placeOf(row))),
    );
    line.classList.toggle("linked", comesFrom(row, session.state.line));
    line.classList.toggle("in-loop", row.in_focus);
    line.classList.toggle("new-kernel", index > 0 && listing.code[index - 1].kernel !== row.kernel);
    return line;
  }
}
