// A session's view as parameters of the URL's fragment. Only what differs from the start is written.

/** @import { Session, State } from "./session.js" */

const TEXTS = /** @type {const} */ (["search", "colouring", "cost", "filter", "group", "sort"]);
const NUMBERS = /** @type {const} */ (["view", "range", "event", "row", "line", "measure", "loop"]);

/** @type {(keyof State)[]} */
export const KEPT = [...TEXTS, ...NUMBERS, "toggled"];

/**
 * @param {Session} session
 * @param {URLSearchParams} parameters
 * @param {string} prefix tells the sides of a comparison apart
 */
export function writeFragment({ state, initial }, parameters, prefix) {
  for (const key of KEPT) {
    const value = state[key];
    if (String(value) === String(initial[key])) continue;
    const parts = [value].flat().map((part) => (typeof part === "number" ? Math.round(part) : part));
    parameters.set(prefix + key, parts.join("_"));
  }
}

/**
 * Applies a fragment, which anyone may have edited: what makes no sense is ignored.
 * @param {Session} session
 * @param {URLSearchParams} parameters
 * @param {string} prefix
 */
export function readFragment(session, parameters, prefix) {
  const { trace, initial } = session;
  const words = (/** @type {string} */ key) => parameters.get(prefix + key)?.split("_") ?? [];
  const numbers = (/** @type {string} */ key) => words(key).map(parseFloat).filter(Number.isSafeInteger);
  /** @type {(key: string, count: number) => number | null} */
  const index = (key, count) => numbers(key).find((value) => value >= 0 && value < count) ?? null;

  for (const key of TEXTS) session.set({ [key]: parameters.get(prefix + key) ?? initial[key] });
  session.set({
    loop: numbers("loop").find((id) => trace.loopLabel(id)) ?? initial.loop,
    toggled: words("toggled"),
    measure: parameters.has(`${prefix}measure`) ? numbers("measure").slice(0, 2) : null,
  });
  const [view, range, line] = [numbers("view"), numbers("range"), numbers("line")];
  session.show(view[0] < view[1] ? [view[0], view[1]] : initial.view);
  session.selectRange(range[0], range[1]);
  const event = index("event", trace.events.count);
  if (event === null) session.selectRow(index("row", trace.dispatch.code.length));
  else session.selectEvent(event);
  if (line.length === 2 && trace.dispatch.files[line[0]]) session.set({ line: [line[0], line[1]] });
}
