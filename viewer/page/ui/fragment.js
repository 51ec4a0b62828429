// A session's view as parameters of the URL's fragment. Only what differs from the start is written.

/** @import { Session, State } from "./session.js" */

const TEXTS = /** @type {const} */ ([
  "search",
  "colouring",
  "cost",
  "filter",
  "group",
  "sort",
  "flows",
  "gpu",
  "within",
]);
const LISTS = /** @type {const} */ (["toggled", "hidden", "moved", "heights"]);
const INDICES = /** @type {const} */ (["loop", "kernel", "scroll"]);

/** @type {(keyof State)[]} */
export const KEPT = [
  ...TEXTS,
  ...LISTS,
  ...INDICES,
  "view",
  "range",
  "wave",
  "event",
  "also",
  "row",
  "line",
  "measure",
];

/** What means the same in another dispatch, and so stays when the user goes there. */
export const PORTABLE = ["tab", "view", "range", "search", "colouring", "cost", "filter", "group", "sort"];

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
  const text = (/** @type {string} */ key) => parameters.get(prefix + key);
  const words = (/** @type {string} */ key) => text(key)?.split("_") ?? [];
  const numbers = (/** @type {string} */ key) => words(key).map(parseFloat).filter(Number.isSafeInteger);
  /** @type {(key: string, count: number) => number[]} */
  const indices = (key, count) => numbers(key).filter((value) => value >= 0 && value < count);

  for (const key of TEXTS) session.set({ [key]: text(key) ?? initial[key] });
  for (const key of LISTS) session.set({ [key]: words(key) });
  for (const key of INDICES) session.set({ [key]: indices(key, Infinity)[0] ?? initial[key] });
  session.set({
    measure: text("measure") === null ? null : numbers("measure").slice(0, 2),
    track: "",
    also: indices("also", trace.events.count),
  });
  const [view, range, line] = [numbers("view"), numbers("range"), numbers("line")];
  session.show(view[0] < view[1] ? [view[0], view[1]] : initial.view);
  session.selectRange(range[0], range[1], text("wave")?.match(/^\w+$/)?.[0]);
  const [event] = indices("event", trace.events.count);
  if (event === undefined) session.selectRow(indices("row", trace.listing.code.length)[0] ?? null);
  else session.selectEvent(event);
  if (line.length === 2 && trace.listing.files[line[0]]) session.set({ line: [line[0], line[1]] });
}
