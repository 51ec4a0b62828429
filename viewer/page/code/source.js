import { comesFrom } from "../data/trace.js";
import { choice, make } from "../ui/dom.js";
import { VirtualList } from "../ui/virtual-list.js";

/** @import { Frame } from "../data/types.js" */
/** @import { Session } from "../ui/session.js" */
/** @import { Costs } from "./costs.js" */

/** One source file at a time. */
export class SourcePane {
  #file = -1;
  /** @type {{number: number, text: string}[]} */
  #lines = [];
  #notice = make("p", "hint");

  /**
   * @param {Session} session
   * @param {Costs} costs
   * @param {(line: Frame) => void} open on Enter or a double click
   */
  constructor(session, costs, open) {
    this.session = session;
    this.costs = costs;
    const { files } = session.trace.dispatch;
    this.list = new VirtualList(
      "Source lines",
      (at) => this.#line(at),
      (at) => session.set({ event: null, row: null, line: this.#frame(at) }),
      (at) => open(this.#frame(at)),
    );
    /** @type {[string, string][]} */
    const paths = files.map(({ path }, index) => [String(index), path]);
    this.files = choice("Source", paths, (file) => {
      this.#openFile(Number(file));
      this.list.draw();
    });
    const bar = make("div", "bar", this.files.element);
    this.element = make("div", "source pane", bar, this.#notice, this.list.element);
    this.element.hidden = files.length === 0;
    this.element.classList.toggle("bare", !files.some(({ text }) => text));
  }

  /**
   * Scrolls to a line, and returns its place in the list.
   * @param {Frame} frame
   */
  show([file, line]) {
    this.#openFile(file);
    const at = this.#lines.findIndex(({ number }) => number === line);
    if (at >= 0) this.list.reveal(at);
    return at;
  }

  followSelection() {
    const { line } = this.session.state;
    this.list.selected = line ? this.show(line) : -1;
  }

  /** @param {number} file */
  #openFile(file) {
    if (file === this.#file) return;
    const { text } = this.session.trace.dispatch.files[file];
    this.#file = file;
    this.files.select.value = String(file);
    // Without the text, the lines that have code still show their costs.
    this.#lines =
      text?.split(/\r\n?|\n/).map((text, at) => ({ number: at + 1, text })) ??
      [...this.costs.lines[file].keys()].sort((a, b) => a - b).map((number) => ({ number, text: "" }));
    this.#notice.textContent = text === null ? "No copy of this file: see --source-dir." : "";
    Object.assign(this.list, { count: this.#lines.length, selected: -1 });
  }

  /**
   * @param {number} at
   * @returns {Frame}
   */
  #frame(at) {
    return [this.#file, this.#lines[at].number];
  }

  /** @param {number} at */
  #line(at) {
    const { costs } = this;
    const { trace, state } = this.session;
    const { number, text } = this.#lines[at];
    const cost = costs.lines[this.#file].get(number);
    const line = costs.shadedLine(String(number), cost, costs.linePeak, make("span", "text", text));
    const selected = state.row === null ? null : trace.dispatch.code[state.row];
    line.classList.toggle("linked", selected !== null && comesFrom(selected, this.#frame(at)));
    return line;
  }
}
