import { searchTest } from "../events/filter.js";
import { button, make } from "./dom.js";
import { whole } from "./format.js";

/** @import { Table } from "../events/query.js" */
/** @import { Session } from "./session.js" */

/**
 * Counts the matches. In order of time, `next` comes after the selected event, going round at the ends, and
 * `ordinal` is the place of the selected one, if it matches.
 * @param {Session} session
 * @param {(event: number) => boolean} matches
 * @param {number} direction 1 or -1
 */
function survey({ trace, state }, matches, direction) {
  const { time } = trace.events;
  /** @type {(a: number, b: number) => boolean} */
  const precedes = (a, b) => direction * (time[a] - time[b] || a - b) < 0;
  let [first, next, passed, count, isSelected] = [-1, -1, 0, 0, false];
  trace.forEachEvent(state, (event) => {
    if (!matches(event)) return;
    count++;
    isSelected ||= event === state.event;
    if (first < 0 || precedes(event, first)) first = event;
    if (state.event !== null && !precedes(state.event, event)) passed++;
    else if (next < 0 || precedes(event, next)) next = event;
  });
  return { next: next < 0 ? first : next, ordinal: isSelected ? passed : null, count };
}

/**
 * @param {Session} session
 * @param {Table} table
 */
export function searchBox(session, table) {
  const input = make("input", { type: "search", "aria-label": "Search", placeholder: "Search ( / )" });
  const status = make("output", "matches");
  const find = (/** @type {number} */ direction) => {
    const matches = searchTest(session.state.search, table);
    return matches && survey(session, matches, direction);
  };
  const step = (/** @type {number} */ direction) => {
    const found = find(direction);
    if (found?.count) session.jumpTo(found.next);
  };
  input.addEventListener("input", () => session.set({ search: input.value }));
  input.addEventListener("keydown", (press) => {
    if (press.key === "Enter") step(press.shiftKey ? -1 : 1);
    if (press.key === "Escape") session.set({ search: "" });
  });
  session.watch(["search", "range", "wave", "event"], () => {
    input.value = session.state.search;
    const found = find(1);
    const count = found?.count
      ? `${found.ordinal ? `${whole(found.ordinal)} of ` : ""}${whole(found.count)}`
      : "";
    status.textContent = found ? count || "no match" : "";
    status.title = `Matches${session.coverage()}`;
  });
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
