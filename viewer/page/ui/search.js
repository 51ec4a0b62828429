import { button, make } from "./dom.js";
import { whole } from "./format.js";

/** @import { Trace } from "../data/trace.js" */
/** @import { Session } from "./session.js" */

/**
 * For each row of the listing, whether its text, address or source holds a text, in any case.
 * @param {Trace} trace
 * @param {string} text
 */
export function matchingRows(trace, text) {
  const wanted = text.trim().toLowerCase();
  if (!wanted) return null;
  return trace.dispatch.code.map((row) => {
    const places = row.frames.map((frame) => trace.frameName(frame));
    return [row.text, row.pc, ...places].some((field) => field.toLowerCase().includes(wanted));
  });
}

/**
 * The match after or before the selected event in order of time, going round at the ends.
 * @param {Session} session
 * @param {number} direction 1 or -1
 */
function findNext({ trace, state }, direction) {
  const { events } = trace;
  const wanted = state.search.trim().toLowerCase();
  const rows = matchingRows(trace, wanted);
  if (!rows) return null;
  const waves = events.waves.map((wave) => wave.name === wanted);
  /** @type {(a: number, b: number) => boolean} */
  const precedes = (a, b) => direction * (events.time[a] - events.time[b] || a - b) < 0;
  let [first, next, passed, count] = [-1, -1, 0, 0];
  trace.forEachEvent(state.range, (event) => {
    if (!rows[events.row[event]] && !waves[events.wave[event]]) return;
    count++;
    if (first < 0 || precedes(event, first)) first = event;
    if (state.event !== null && !precedes(state.event, event)) passed++;
    else if (next < 0 || precedes(event, next)) next = event;
  });
  if (next < 0) [next, passed] = [first, 0];
  return count > 0 ? { event: next, ordinal: direction > 0 ? passed + 1 : count - passed, count } : null;
}

/** @param {Session} session */
export function searchBox(session) {
  const input = make("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: "Search instructions ( / )",
  });
  const status = make("output", "matches");
  const step = (/** @type {number} */ direction) => {
    const found = findNext(session, direction);
    status.textContent = found ? `${whole(found.ordinal)} of ${whole(found.count)}` : "no match";
    if (found) session.jumpTo(found.event);
  };
  input.addEventListener("input", () => session.set({ search: input.value }));
  input.addEventListener("keydown", (press) => press.key === "Enter" && step(press.shiftKey ? -1 : 1));
  session.watch(["search"], () => (input.value = session.state.search));
  input.addEventListener("input", () => (status.textContent = ""));
  const element = make(
    "div",
    { class: "search", role: "search" },
    input,
    button({ "aria-label": "Previous match" }, () => step(-1), "‹"),
    button({ "aria-label": "Next match" }, () => step(1), "›"),
    status,
  );
  return { element, input };
}
