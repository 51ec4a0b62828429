/** @import { Session } from "../ui/session.js" */

/** @typedef {(event: number) => boolean} Predicate */

/**
 * A column of the event table. A number is its own value, and NaN if the event has none.
 * A text is an index into `texts`, so that a filter looks at each distinct text once.
 * @typedef {object} Field
 * @property {(event: number) => number} value
 * @property {string[]} [texts]
 * @property {(text: string) => string} [brief] shortens a text for the screen
 * @property {(text: string) => number} [parse] reads a number that may have a unit
 * @property {(text: string) => Predicate | null} [meaning] the events that a value stands for, beyond equal cells
 */

/**
 * @typedef {object} Table
 * @property {Map<string, Field>} fields
 * @property {string[]} shown those on the screen; an export has all
 * @property {string[]} groupings
 * @property {string} example of a filter
 * @property {string} unit of its times
 * @property {(text: string) => {test: Predicate, isWhole: boolean, isEmpty: boolean}} find what a bare text means
 */

/** @typedef {{key: number, count: number, total: number, mean: number, min: number, max: number}} Group */

/**
 * The first `limit` matching events by a column, without sorting all of them, and how many match.
 * @param {Session} session
 * @param {Predicate} matches
 * @param {{field: Field, descending: boolean, limit: number}} order
 */
export function firstEvents({ trace, state }, matches, { field, descending, limit }) {
  const rank = ranking(field);
  const sign = descending ? -1 : 1;
  /** @type {{event: number, key: number}[]} */
  const best = [];
  let [count, cutoff] = [0, Infinity];
  const prune = () => {
    best.sort((a, b) => a.key - b.key || a.event - b.event).splice(limit);
    if (best.length === limit) cutoff = best[limit - 1].key;
  };
  trace.forEachEvent(state, (event) => {
    if (!matches(event)) return;
    count++;
    const value = sign * rank(event);
    const key = Number.isNaN(value) ? Number.MAX_VALUE : value;
    if (key < cutoff && best.push({ event, key }) === 2 * limit) prune();
  });
  prune();
  return { events: best.map(({ event }) => event), count };
}

/**
 * Numbers that order events as a column's values do.
 * @param {Field} field
 */
function ranking({ value, texts }) {
  if (!texts) return value;
  const ranks = new Map(texts.toSorted().map((text, rank) => [text, rank]));
  const byIndex = texts.map((text) => ranks.get(text) ?? 0);
  return (/** @type {number} */ event) => byIndex[value(event)];
}

/**
 * The durations of the matching events, for each value of a column.
 * @param {Session} session
 * @param {Predicate} matches
 * @param {Field} field
 * @returns {Group[]}
 */
export function groupEvents({ trace, state }, matches, field) {
  /** @type {Map<number, Group>} */
  const groups = new Map();
  trace.forEachEvent(state, (event) => {
    if (!matches(event)) return;
    const [key, duration] = [field.value(event), trace.events.duration[event]];
    let group = groups.get(key);
    if (!group) groups.set(key, (group = { key, count: 0, total: 0, mean: 0, min: duration, max: duration }));
    group.count++;
    group.total += duration;
    group.min = Math.min(group.min, duration);
    group.max = Math.max(group.max, duration);
  });
  return [...groups.values()].map((group) => ({ ...group, mean: group.total / group.count }));
}

/**
 * A column's value as a cell holds it.
 * @param {Field} field
 * @param {number} value
 */
export function cell({ texts }, value) {
  return texts ? (texts[value] ?? "") : Number.isNaN(value) ? "" : value;
}
