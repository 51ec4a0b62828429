import { lastAtMost } from "../data/bisect.js";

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
    act: ({ timeline }, nth) => timeline.scroller.scrollBy(0, nth ? 64 : -64),
  },
  {
    keys: [",", "."],
    text: "Select the previous, next instruction",
    act: ({ session }, nth) => step(session, nth ? 1 : -1),
  },
  {
    keys: ["k", "j"],
    text: "Select in the slot above, below",
    act: (space, nth) => changeLane(space, nth ? 1 : -1),
  },
  { keys: ["l"], text: "Go to the selected wait's load", act: ({ session }) => goToLoad(session) },
  {
    keys: ["[", "]"],
    text: "Start, end the range at the selection or the view's edge",
    act: ({ session }, nth) => setEdge(session, nth),
  },
  { keys: ["f"], text: "Zoom to the range or the selection", act: ({ session }) => fit(session) },
  { keys: ["0"], text: "Show all waves", act: ({ session }) => session.show(session.trace.home) },
  { keys: ["m"], text: "Measure, by clicks or X", act: ({ session }) => session.toggleMeasuring() },
  {
    keys: ["x"],
    text: "Measure from or to the selection",
    act: ({ session }) => session.mark(focusTime(session)),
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
    text: "End measuring, or clear the range, or the selection",
    act: ({ session }) => dismiss(session),
  },
];

/**
 * When the selected event starts, if that is in view; otherwise the middle of the view.
 * @param {Session} session
 */
function focusTime({ trace, state: { event, view } }) {
  const time = event === null ? NaN : trace.events.time[event];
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
 * @param {Session} session
 * @param {number} direction
 */
function step(session, direction) {
  const { events } = session.trace;
  const { event, view } = session.state;
  if (event === null) return selectNear(session, events.waves, focusTime(session));
  const next = event + direction;
  if (events.wave[next] !== events.wave[event]) return;
  session.selectEvent(next);
  const time = events.time[next];
  if (time < view[0] || time > view[1]) session.centre(time);
}

/**
 * @param {Workspace} space
 * @param {number} direction
 */
function changeLane({ session, timeline }, direction) {
  const { trace, state } = session;
  const lanes = timeline.layout.rows.flatMap(({ lane }) => lane ?? []);
  const current =
    state.event === null ? -direction : lanes.indexOf(trace.laneOf(trace.events.waveOf(state.event)));
  selectNear(session, lanes[current + direction]?.waves ?? [], focusTime(session));
}

/**
 * Selects the instruction that is nearest to a time, in the first of these waves that is.
 * @param {Session} session
 * @param {import("../data/events.js").Wave[]} waves
 * @param {number} time
 */
function selectNear(session, waves, time) {
  const distance = (/** @type {(typeof waves)[0]} */ wave) => Math.max(0, wave.begin - time, time - wave.end);
  const [wave] = waves.filter(({ embedded }) => embedded > 0).sort((a, b) => distance(a) - distance(b));
  if (!wave) return;
  const event = lastAtMost(session.trace.events.time, time, wave.first, wave.first + wave.embedded);
  session.selectEvent(Math.max(wave.first, event));
}

/** @param {Session} session */
function goToLoad(session) {
  const { event } = session.state;
  if (event !== null) session.jumpTo(event - session.trace.events.culprit[event]);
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
  const { range, event } = session.state;
  if (range) session.frame(range);
  else if (event !== null) session.jumpTo(event);
}

/** @param {Session} session */
function dismiss(session) {
  if (session.state.measure) session.set({ measure: null });
  else if (session.state.range) session.set({ range: null });
  else session.selectEvent(null);
}
