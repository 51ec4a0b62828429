import { hull } from "../data/recording.js";

/** @import { Session } from "./session.js" */
/** @import { Workspace } from "./workspace.js" */

/** @typedef {{keys: string[], text: string, anywhere?: boolean, act: (space: Workspace, nth: number) => void}} Binding */

/**
 * What each key does; the help is made from this. `nth` says which of the keys it was.
 * @type {Binding[]}
 */
export const BINDINGS = [
  { keys: ["w", "s"], text: "Zoom in, out", act: ({ session }, nth) => zoom(session, nth ? 1.3 : 1 / 1.3) },
  { keys: ["a", "d"], text: "Pan", act: ({ session }, nth) => session.pan(nth ? 0.1 : -0.1) },
  {
    keys: ["ArrowLeft", "ArrowRight"],
    text: "Pan",
    act: ({ session }, nth) => session.pan(nth ? 0.1 : -0.1),
  },
  {
    keys: ["ArrowUp", "ArrowDown"],
    text: "Scroll the tracks",
    act: ({ session }, nth) => session.scrollTo(session.state.scroll + (nth ? 64 : -64)),
  },
  {
    keys: [",", "."],
    text: "Select the previous, next event",
    act: (space, nth) => step(space, nth ? 1 : -1),
  },
  {
    keys: ["k", "j"],
    text: "Select on the track above, below",
    act: (space, nth) => changeTrack(space, nth ? 1 : -1),
  },
  { keys: ["p"], text: "Keep the selected event while selecting more", act: ({ session }) => pin(session) },
  {
    keys: ["l"],
    text: "Go from a wait to its load, or between a call and its kernel",
    act: ({ session }) => followLink(session),
  },
  {
    keys: ["o"],
    text: "Open the waves of a traced launch",
    act: ({ session: { state }, presentation }) => state.event !== null && presentation.open(state.event),
  },
  {
    keys: ["[", "]"],
    text: "Start, end the range at the selection or the view's edge",
    act: ({ session }, nth) => setEdge(session, nth),
  },
  { keys: ["f"], text: "Zoom to the range or the selection", act: ({ session }) => fit(session) },
  { keys: ["0"], text: "Show all", act: ({ session }) => session.show(session.trace.home) },
  { keys: ["m"], text: "Measure, by clicks or X", act: ({ session }) => session.toggleMeasuring() },
  {
    keys: ["x"],
    text: "Measure from or to the selection",
    act: ({ session }) => session.mark(selectedTime(session) ?? focusTime(session)),
  },
  { keys: ["n"], text: "Add a note", act: ({ notes }) => notes.add() },
  {
    keys: ["/"],
    anywhere: true,
    text: "Search; Enter and Shift+Enter go through the matches",
    act: ({ search }) => search.input.select(),
  },
  {
    keys: ["Escape"],
    anywhere: true,
    text: "End measuring, or clear the range, the selection, or the search",
    act: ({ session }) => dismiss(session),
  },
];

/** @param {Session} session */
function selectedTime({ trace, state: { event } }) {
  return event === null ? null : trace.events.time[event];
}

/**
 * When the selected event starts, if that is in view; otherwise the middle of the view.
 * @param {Session} session
 */
function focusTime(session) {
  const [time, { view }] = [selectedTime(session) ?? NaN, session.state];
  return time >= view[0] && time <= view[1] ? time : (view[0] + view[1]) / 2;
}

/**
 * @param {Session} session
 * @param {number} factor
 */
function zoom(session, factor) {
  const [from, to] = session.state.view;
  session.zoom(factor, (focusTime(session) - from) / (to - from));
}

/**
 * @param {Workspace} space
 * @param {number} direction
 */
function step(space, direction) {
  const { event } = space.session.state;
  if (event === null) return changeTrack(space, 1);
  selectInView(space.session, space.timeline.rowOf(event)?.track?.events?.next(event, direction) ?? null);
}

/**
 * @param {Workspace} space
 * @param {number} direction
 */
function changeTrack({ session, timeline }, direction) {
  const { event } = session.state;
  const rows = timeline.layout.rows.filter(({ track }) => track?.events);
  const current = event === null ? undefined : timeline.rowOf(event);
  for (let at = current ? rows.indexOf(current) + direction : 0; rows[at]; at += current ? direction : 1) {
    const near = rows[at].track?.events?.near(focusTime(session)) ?? null;
    if (near === null) continue;
    session.set({ track: rows[at].key });
    return selectInView(session, near);
  }
}

/**
 * @param {Session} session
 * @param {number | null} event
 */
function selectInView(session, event) {
  if (event === null) return;
  session.selectEvent(event);
  const [{ events }, [from, to]] = [session.trace, session.state.view];
  if (events.end(event) < from || events.time[event] > to) session.centre(events.time[event]);
}

/** @param {Session} session */
function pin(session) {
  session.set({ also: session.selected() });
}

/** @param {Session} session */
function followLink(session) {
  const { event } = session.state;
  const other = event === null ? null : session.trace.linkOf(event);
  if (other !== null) session.jumpTo(other);
}

/**
 * @param {Session} session
 * @param {number} edge 0 for the start, 1 for the end
 */
function setEdge(session, edge) {
  const { event, range, view } = session.state;
  const { events } = session.trace;
  const time = event === null ? view[edge] : edge ? events.end(event) : events.time[event];
  session.selectRange(time, (range ?? view)[1 - edge]);
}

/** @param {Session} session */
function fit(session) {
  const [{ range }, selected] = [session.state, session.selected()];
  if (range) session.frame(range);
  else if (selected.length === 1) session.jumpTo(selected[0]);
  else if (selected.length > 1)
    session.frame(hull(selected.flatMap((event) => session.trace.spansOf(event))));
}

/** @param {Session} session */
function dismiss(session) {
  if (session.state.measure) session.set({ measure: null });
  else if (session.state.range) session.clearRange();
  else if (session.selected().length > 0 || session.state.line || session.state.row !== null)
    session.set({ event: null, also: [], row: null, line: null });
  else session.set({ search: "" });
}
