import { comesFrom } from "../data/trace.js";
import { choice, make, styled } from "../ui/dom.js";
import { percent, whole } from "../ui/format.js";
import { matchingRows } from "../ui/search.js";
import { VirtualList } from "../ui/virtual-list.js";
import { codeCosts, effectiveCost, hasBlame } from "./costs.js";

/** @import { Session } from "../ui/session.js" */

/** @param {Iterable<number>} values */
const largest = (values) => [...values].reduce((most, value) => Math.max(most, value), 1);

/** Source beside ISA. Selecting in one marks the other, and the timeline. */
export class CodePane {
  #file = -1;
  /** The lines that are listed, by number and text. @type {[number, string][]} */
  #lines = [];
  /** @type {boolean[] | null} */
  #matches = null;
  #peaks = { row: 1, line: 1 };
  #notice = make("p", "hint");

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    const { code, files } = session.trace.dispatch;
    this.costs = codeCosts(session);
    this.isa = new VirtualList(
      "Instructions",
      (row) => this.#isaLine(row),
      (row) => session.selectRow(row),
      (row) => session.jumpToRow(row),
    );
    this.isa.count = code.length;
    this.source = new VirtualList(
      "Source",
      (at) => this.#sourceLine(at),
      (at) => this.#selectLine(at),
      (at) => this.#openLine(at),
    );

    this.files = choice(
      "Source",
      files.map(({ path }, index) => [String(index), path]),
      (file) => {
        this.#openFile(Number(file));
        this.source.draw();
      },
    );
    /** @type {[string, string][]} */
    const costs = [
      ["stalled", "stalled cycles"],
      ["cycles", "all cycles"],
    ];
    if (hasBlame(session.trace)) costs.push(["blamed", "matrix pipe left idle (modelled)"]);
    this.shading = choice("Shade by", costs, (cost) => session.set({ cost }));
    const headings = ["Address", "Share", "Cycles", "Hits", "Instruction", "Source"].map((name) =>
      make("span", {}, name),
    );
    const scope = make("span", "hint");
    this.element = make(
      "section",
      "code-panes",
      files.length > 0 &&
        make("div", "source pane", make("div", "bar", this.files.element), this.#notice, this.source.element),
      make(
        "div",
        "isa pane",
        make("div", "bar", this.shading.element, scope),
        make("div", "line heads", ...headings),
        this.isa.element,
      ),
    );

    const width = (/** @type {number[]} */ lengths, /** @type {number} */ least) =>
      `${Math.max(least, largest(lengths))}ch`;
    styled(/** @type {HTMLElement} */ (this.element.lastElementChild), {
      "--address": width(
        code.map(({ pc }) => pc.length),
        8,
      ),
      "--cost": width(
        code.map(({ cycles }) => whole(cycles).length),
        6,
      ),
      "--hits": width(
        code.map(({ hits }) => whole(hits).length),
        4,
      ),
    });

    session.watch(["range", "cost"], () => {
      this.costs = codeCosts(session);
      this.#peaks = {
        row: largest(this.costs.rows),
        line: largest(this.costs.lines.map((file) => largest(file.values()))),
      };
      this.shading.select.value = effectiveCost(session);
      scope.textContent = session.state.range
        ? "in the range"
        : files.length > 0
          ? ""
          : "no line info: compile with -g";
      if (this.#file < 0) this.#showCostliest();
    });
    session.watch(["search"], () => (this.#matches = matchingRows(session.trace, session.state.search)));
    session.watch(["row", "line"], () => this.#followSelection());
    session.watch(["range", "cost", "search", "row", "line"], () =>
      [this.isa, this.source].forEach((list) => list.draw()),
    );
  }

  #showCostliest() {
    const { code, files } = this.session.trace.dispatch;
    const row = Math.max(0, this.costs.rows.indexOf(this.#peaks.row));
    this.isa.reveal(row);
    if (files.length === 0) return;
    const [file, line] = code[row].frames.at(-1) ?? [0, 1];
    this.#openFile(file);
    this.source.reveal(this.#lines.findIndex(([number]) => number === line));
  }

  /** @param {number} file */
  #openFile(file) {
    if (file === this.#file) return;
    const { text } = this.session.trace.dispatch.files[file];
    this.#file = file;
    this.files.select.value = String(file);
    // Without the text, the lines that have code still show their costs.
    const bare = [...this.costs.lines[file].keys()].sort((a, b) => a - b);
    this.#lines =
      text === null
        ? bare.map((line) => [line, ""])
        : text.split(/\r\n?|\n/).map((line, at) => [at + 1, line]);
    this.#notice.textContent = text === null ? "The trace holds no copy of this file." : "";
    this.source.count = this.#lines.length;
    this.source.selected = -1;
  }

  #followSelection() {
    const { row, line } = this.session.state;
    this.isa.selected = row ?? -1;
    const shown = row ?? this.#costliestRow(line);
    if (shown >= 0) this.isa.reveal(shown);
    if (line) this.#openFile(line[0]);
    this.source.selected = this.#lines.findIndex(([number]) => number === line?.[1]);
    if (this.source.selected >= 0) this.source.reveal(this.source.selected);
  }

  /** @param {[number, number] | null} line */
  #costliestRow(line) {
    const { rows } = this.costs;
    const isBetter = (/** @type {number} */ row, /** @type {number} */ best) =>
      best < 0 || rows[row] > rows[best];
    return this.session.trace.dispatch.code.reduce(
      (best, row, at) => (comesFrom(row, line) && isBetter(at, best) ? at : best),
      -1,
    );
  }

  /** @param {number} at */
  #selectLine(at) {
    this.session.set({ event: null, row: null, line: [this.#file, this.#lines[at][0]] });
  }

  /** @param {number} at */
  #openLine(at) {
    const row = this.#costliestRow([this.#file, this.#lines[at][0]]);
    if (row >= 0) this.session.jumpToRow(row);
  }

  /**
   * @param {number | undefined} cost
   * @param {number} peak
   */
  #share(cost, peak) {
    const text = cost ? percent(cost / this.costs.total) : cost === 0 ? "·" : "";
    return { cell: make("span", "share", text), heat: { "--heat": (cost ?? 0) / peak } };
  }

  /** @param {number} index */
  #isaLine(index) {
    const { trace, state } = this.session;
    const row = trace.dispatch.code[index];
    const { cell, heat } = this.#share(this.costs.rows[index], this.#peaks.row);
    const line = make(
      "div",
      "line",
      make("span", "address", row.pc),
      cell,
      make("span", "cost", whole(this.costs.rows[index])),
      make("span", "hits", whole(this.costs.hits[index])),
      make(
        "span",
        { class: "text", title: row.text },
        this.#matches?.[index] ? make("mark", {}, row.text) : row.text,
      ),
      make("span", "place", make("bdi", {}, trace.placeOf(row))),
    );
    line.classList.toggle("linked", comesFrom(row, state.line));
    line.classList.toggle("in-loop", row.in_focus);
    return styled(line, heat);
  }

  /** @param {number} at */
  #sourceLine(at) {
    const { trace, state } = this.session;
    const [number, text] = this.#lines[at];
    const { cell, heat } = this.#share(this.costs.lines[this.#file].get(number), this.#peaks.line);
    const line = make(
      "div",
      "line",
      make("span", "address", String(number)),
      cell,
      make("span", "text", text),
    );
    line.classList.toggle(
      "linked",
      state.row !== null && comesFrom(trace.dispatch.code[state.row], [this.#file, number]),
    );
    return styled(line, heat);
  }
}
