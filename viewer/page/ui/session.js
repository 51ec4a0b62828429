import { Store } from "./store.js";

/** @import { Recording } from "../data/recording.js" */
/** @import { Interval } from "../data/types.js" */

/** @import { Clock } from "./clock.js" */
/** @import { Note } from "./notebook.js" */

/**
 * @typedef {object} Navigation
 * @property {(tab: string) => void} openTab
 * @property {(index: number, pc?: string) => void} openDispatch with an address, at that instruction
 */

/**
 * @typedef {object} State
 * @property {string} tab
 * @property {string} theme
 * @property {Interval} view the time that the timeline shows
 * @property {number} scroll how far down its tracks are scrolled
 * @property {Interval | null} range the selection that filters everything else
 * @property {string} wave the only one that the range covers, if there is one
 * @property {number | null} event the selected one
 * @property {number[]} also the other selected events
 * @property {string} track the key of the row on which the event was selected
 * @property {number | null} row the selected row of the listing
 * @property {Interval | null} line the selected file and line of the source
 * @property {number[] | null} measure the points marked so far; null unless measuring
 * @property {string} search
 * @property {string} colouring what the zoomed-out timeline shows
 * @property {number} loop whose iterations the timeline shows
 * @property {string[]} toggled the tree's groups that were opened or closed
 * @property {string[]} hidden the tree's rows that are not shown
 * @property {string[]} moved rows with their new positions among their siblings
 * @property {string[]} heights rows with their new heights
 * @property {string} flows which kernels have an arrow from their calls
 * @property {string} gpu the only one whose work a run's summary counts, if there is one
 * @property {string} within likewise, the text of a ROCTx range
 * @property {number} kernel the one that a run's summary explains
 * @property {string} cost what shades the code; by default, what the report ranks by
 * @property {string} filter
 * @property {string} group
 * @property {string} sort a column of the event table; with a minus, descending
 * @property {Note[]} notes
 */

const NARROWEST_VIEW = 16;

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/**
 * A thread trace or a run as it is being looked at, and the moves that all panes share.
 * @template {Recording} [Trace=Recording]
 * @extends {Store<State>}
 */
export class Session extends Store {
  /**
   * @param {Trace} trace
   * @param {Clock} clock
   * @param {Navigation} navigation
   * @param {Partial<State>} start what it starts with, where that depends on the recording
   */
  constructor(trace, clock, navigation, start = {}) {
    super({
      tab: "",
      theme: "",
      view: trace.home,
      scroll: 0,
      range: null,
      wave: "",
      event: null,
      also: [],
      track: "",
      row: null,
      line: null,
      measure: null,
      search: "",
      colouring: "states",
      loop: -1,
      toggled: [],
      hidden: [],
      moved: [],
      heights: [],
      flows: "",
      gpu: "",
      within: "",
      kernel: 0,
      cost: "",
      filter: "",
      group: "",
      sort: "time",
      notes: [],
      ...start,
    });
    this.trace = trace;
    this.clock = clock;
    this.openTab = navigation.openTab;
    this.openDispatch = navigation.openDispatch;
    this.initial = this.state;
  }

  /** @param {Interval} view */
  show([from, to]) {
    const [least, most] = this.trace.bounds;
    const span = Math.max(NARROWEST_VIEW, Math.min(to - from, most - least));
    const start = clamp((from + to - span) / 2, least, most - span);
    this.set({ view: [start, start + span] });
  }

  /** @param {Interval} interval shown with a margin */
  frame([from, to]) {
    this.show([from - (to - from) / 20, to + (to - from) / 20]);
  }

  /**
   * @param {number} factor above 1 zooms out
   * @param {number} pivot the place that stays still, from 0 at the left to 1 at the right
   */
  zoom(factor, pivot = 0.5) {
    const [from, to] = this.state.view;
    const span = Math.max(NARROWEST_VIEW, (to - from) * factor);
    const start = from + (to - from - span) * pivot;
    this.show([start, start + span]);
  }

  /** @param {number} time */
  centre(time) {
    const [from, to] = this.state.view;
    this.show([time - (to - from) / 2, time + (to - from) / 2]);
  }

  /** @param {number} widths how far, in widths of the view */
  pan(widths) {
    const [from, to] = this.state.view;
    this.show([from + (to - from) * widths, to + (to - from) * widths]);
  }

  /** @param {number} top */
  scrollTo(top) {
    this.set({ scroll: Math.max(0, Math.round(top)) });
  }

  /**
   * @param {number} one
   * @param {number} other
   */
  selectRange(one, other, wave = "") {
    const [from, to] = [Math.round(Math.min(one, other)), Math.round(Math.max(one, other))];
    if (from < to) this.set({ range: [from, to], wave });
    else this.clearRange();
  }

  clearRange() {
    this.set({ range: null, wave: "" });
  }

  /** What a figure covers that is summed from the page's events: nothing to say if that is everything. */
  coverage() {
    const { range, wave } = this.state;
    const { selection, lacks } = this.trace;
    const parts = [range && " in the range", wave && ` of ${wave}`, selection && ` (only ${selection})`];
    return parts.filter(Boolean).join("") + (lacks ? `; ${lacks}` : "");
  }

  /** @param {number | null} row */
  selectRow(row, event = /** @type {number | null} */ (null)) {
    const code = row === null ? undefined : this.trace.listing.code[row];
    this.set({ event, row: code ? row : null, line: code?.source ?? null });
  }

  /** @param {Interval | null} line */
  selectLine(line) {
    this.set({ event: null, row: null, line });
  }

  /** @param {number | null} event */
  selectEvent(event) {
    this.selectRow(event === null ? null : this.trace.rowIndexOf(event), event);
  }

  /** All selected events, the last one last. */
  selected() {
    const { event, also } = this.state;
    return event === null ? also : [...also.filter((other) => other !== event), event];
  }

  /** @param {number} event added to the selection, or taken from it */
  toggleSelected(event) {
    const before = this.selected();
    const after = before.includes(event) ? before.filter((other) => other !== event) : [...before, event];
    this.set({ also: after.slice(0, -1) });
    this.selectEvent(after.at(-1) ?? null);
  }

  /** @param {number} event selected, and shown close up */
  jumpTo(event) {
    this.selectEvent(event);
    this.show(this.trace.closeUp(event));
    if (this.state.tab !== "events") this.openTab("timeline");
  }

  /** @param {number} row selected at its longest execution in the range, if one is embedded */
  jumpToRow(row) {
    const { trace } = this;
    let [longest, most] = [-1, -1];
    trace.forEachEvent(this.state, (event) => {
      if (trace.rowIndexOf(event) !== row) return;
      const length = trace.spansOf(event).reduce((sum, [from, to]) => sum + to - from, 0);
      if (length > most) [longest, most] = [event, length];
    });
    if (longest >= 0) return this.jumpTo(longest);
    this.selectRow(row);
    this.openTab("code");
  }

  /** @param {number} time a point of the measurement; a third one starts the next */
  mark(time) {
    const marked = this.state.measure ?? [];
    // A click has marked the selection already.
    if (marked.at(-1) === Math.round(time)) return;
    this.set({ measure: [...(marked.length === 1 ? marked : []), Math.round(time)] });
  }

  toggleMeasuring() {
    this.set({ measure: this.state.measure ? null : [] });
  }
}
