import { comesFrom } from "../data/listing.js";
import { choice, make, setOptions } from "../ui/dom.js";
import { VirtualList } from "../ui/virtual-list.js";

/** @import { Frame } from "../data/types.js" */
/** @import { Session } from "../ui/session.js" */
/** @import { Costs } from "./costs.js" */

const RANKED_LINES = 30;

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
    const { files } = session.trace.listing;
    this.list = new VirtualList(
      "Source lines",
      (at) => this.#line(at),
      (at) => session.selectLine(this.#frame(at)),
      (at) => open(this.#frame(at)),
    );
    this.files = choice("File", [], (index) => {
      const file = Number(index);
      this.show(this.costs.ranking.find(({ frame }) => frame[0] === file)?.frame ?? [file, 0]);
      this.list.draw();
    });
    this.ranking = choice(
      "Top lines",
      [],
      (rank) => rank && session.selectLine(this.costs.ranking[Number(rank)].frame),
    );
    const bar = make("div", "bar", this.files.element, this.ranking.element);
    const headings = ["Line", "Own", "All", "Source (All: with what was inlined there)"];
    const heads = make("div", "line heads", ...headings.map((name) => make("span", {}, name)));
    this.element = make("div", "source pane", bar, this.#notice, heads, this.list.element);
    this.element.hidden = files.length === 0;
    this.element.classList.toggle("bare", !files.some(({ text }) => text));
  }

  /** @param {Costs} costs */
  shade(costs) {
    const { listing } = this.session.trace;
    const ofFile = (/** @type {number} */ file) =>
      [...costs.lines[file].values()].reduce((sum, { own }) => sum + own, 0);
    const files = listing.fileNames.map((name, file) => ({ name, file, own: ofFile(file) }));
    this.costs = costs;
    setOptions(
      this.files.select,
      files
        .sort((a, b) => b.own - a.own)
        .map(({ name, file, own }) => [String(file), `${name}  ${costs.share(own)}`]),
    );
    this.files.select.value = String(this.#file);
    /** @type {[string, string][]} */
    const lines = costs.ranking
      .slice(0, RANKED_LINES)
      .map(({ frame, own }, rank) => [String(rank), `${listing.frameName(frame)}  ${costs.share(own)}`]);
    setOptions(this.ranking.select, [["", "choose"], ...lines]);
    this.#showRank();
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
    this.#showRank();
  }

  #showRank() {
    const rank = this.costs.ranking.findIndex(
      ({ frame }) => String(frame) === String(this.session.state.line),
    );
    this.ranking.select.value = rank >= 0 && rank < RANKED_LINES ? String(rank) : "";
  }

  /** @param {number} file */
  #openFile(file) {
    if (file === this.#file) return;
    const { path, text } = this.session.trace.listing.files[file];
    this.#file = file;
    Object.assign(this.files.select, { value: String(file), title: path });
    const copied = text?.split(/\r\n?|\n/).map((text, at) => ({ number: at + 1, text })) ?? [];
    // The lines that have code show their costs, also where the copy lacks their text.
    const others = [...this.costs.lines[file].keys()].filter((number) => !copied[number - 1]);
    this.#lines = [...copied, ...others.map((number) => ({ number, text: "" }))].sort(
      (a, b) => a.number - b.number,
    );
    if (text === null) this.#notice.textContent = "No copy of this file: see --source-dir.";
    else if (others.some((number) => number > 0))
      this.#notice.textContent =
        "This copy is shorter than the file that was compiled, so its text may not fit.";
    else this.#notice.textContent = "";
    this.list.restart(this.#lines.length);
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
    const { own, inclusive } = costs.lines[this.#file].get(number) ?? {};
    const all = make("span", "inclusive", inclusive === own ? "" : costs.share(inclusive));
    const line = costs.shadedLine(String(number), own, costs.linePeak, all, make("span", "text", text));
    const selected = state.row === null ? null : trace.listing.code[state.row];
    line.classList.toggle("linked", selected !== null && comesFrom(selected, this.#frame(at)));
    return line;
  }
}
