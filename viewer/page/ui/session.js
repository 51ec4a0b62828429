import { Store } from "./store.js";

/** @import { Trace } from "../data/trace.js" */
/** @import { Interval } from "../data/types.js" */

/** @typedef {{time: number, wave: string | null, text: string}} Note */

/**
 * @typedef {object} State
 * @property {string} tab
 * @property {string} theme
 * @property {Interval} view the cycles that the timeline shows
 * @property {Interval | null} range the selection that filters everything else
 * @property {number | null} event the selected instruction of a wave
 * @property {number | null} row the selected row of the listing
 * @property {Interval | null} line the selected file and line of the source
 * @property {number[] | null} measure the points marked so far; null unless measuring
 * @property {string} search
 * @property {string} colouring what the zoomed-out timeline shows
 * @property {number} loop whose iterations the timeline shows
 * @property {string[]} toggled the tree's groups that were opened or closed
 * @property {string} cost what shades the code
 * @property {string} filter
 * @property {string} group
 * @property {string} sort a column of the event table; with a minus, descending
 * @property {Note[]} notes
 */

const NARROWEST_VIEW = 16;
/** Cycles around a short instruction that the timeline shows when it jumps to it. */
const CLOSE_UP = 600;

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/**
 * One dispatch as it is being looked at, and the moves that all panes share.
 * @extends {Store<State>}
 */
export class Session extends Store {
  /**
   * @param {Trace} trace
   * @param {(tab: string) => void} openTab
   */
  constructor(trace, openTab) {
    super({
      tab: "",
      theme: "",
      view: trace.home,
      range: null,
      event: null,
      row: null,
      line: null,
      measure: null,
      search: "",
      colouring: "states",
      loop: trace.dispatch.report.focus?.loop_id ?? trace.dispatch.loops[0]?.id ?? -1,
      toggled: [],
      cost: "stalled",
      filter: "",
      group: "",
      sort: "time",
      notes: [],
    });
    this.trace = trace;
    this.openTab = openTab;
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

  /**
   * @param {number} one
   * @param {number} other
   */
  selectRange(one, other) {
    const [from, to] = [Math.round(Math.min(one, other)), Math.round(Math.max(one, other))];
    this.set({ range: from < to ? [from, to] : null });
  }

  /** @param {number | null} row */
  selectRow(row, event = /** @type {number | null} */ (null)) {
    const code = row === null ? undefined : this.trace.dispatch.code[row];
    this.set({ event, row: code ? row : null, line: code?.source ?? null });
  }

  /** @param {number | null} event */
  selectEvent(event) {
    this.selectRow(event === null ? null : this.trace.events.row[event], event);
  }

  /** @param {number} event selected, and shown close up with the load that it waited for */
  jumpTo(event) {
    const { events } = this.trace;
    const [from, to] = [events.time[event - events.culprit[event]], events.end(event)];
    const margin = Math.max(CLOSE_UP - (to - from), (to - from) / 4) / 2;
    this.selectEvent(event);
    this.show([from - margin, to + margin]);
    if (this.state.tab !== "events") this.openTab("timeline");
  }

  /** @param {number} row selected at its longest execution in the range, if one is embedded */
  jumpToRow(row) {
    const { events } = this.trace;
    let longest = -1;
    this.trace.forEachEvent(this.state.range, (event) => {
      if (events.row[event] !== row) return;
      if (longest < 0 || events.cycles[event] > events.cycles[longest]) longest = event;
    });
    if (longest >= 0) return this.jumpTo(longest);
    this.selectRow(row);
    this.openTab("code");
  }

  /** @param {number} time a point of the measurement; a third one starts the next */
  mark(time) {
    const marked = this.state.measure ?? [];
    this.set({ measure: [...(marked.length === 1 ? marked : []), Math.round(time)] });
  }

  toggleMeasuring() {
    this.set({ measure: this.state.measure ? null : [] });
  }
}
