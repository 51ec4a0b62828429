// What the timeline, the table, the search and the notes need of a thread trace or of a run's records.

/** @import { Listing } from "./listing.js" */
/** @import { Interval } from "./types.js" */

/**
 * An event is an index: an executed instruction, or a call, range, launch or copy.
 * @typedef {object} Recording
 * @property {string} id tells whether saved notes belong to it
 * @property {string | null} origin says so if it is not straight from a GPU
 * @property {string | null} selection the part that the page was made of; null for all
 * @property {string | null} lacks says so if some events did not fit in the page
 * @property {Interval} bounds all that can be shown
 * @property {Interval} home what is shown at first
 * @property {{count: number, time: Float64Array, duration: ArrayLike<number>, end: (event: number) => number}} events
 * @property {Listing} listing
 * @property {(event: number) => number} rowIndexOf its row of the listing; -1 for none
 * @property {(event: number) => string} textOf
 * @property {(event: number) => string} ownerOf the name of its wave, queue or thread
 * @property {(owner: string, time: number) => number | null} eventOf the inverse, by its start
 * @property {(event: number) => Interval[]} spansOf where it is drawn
 * @property {(event: number) => Interval} closeUp the view that shows it in its context
 * @property {(event: number) => number | null} linkOf a wait's load, a kernel's call, or a call's kernel
 * @property {(part: Part, visit: (event: number) => void) => void} forEachEvent
 * @property {(part: Part, cost: string) => {hits: number[], rows: number[]} | null} costsIn by row, if known
 */

/**
 * The events that start in a range, or all; and of those, one wave's or all.
 * @typedef {{range: Interval | null, wave: string}} Part
 */

/**
 * The smallest interval that holds all of these.
 * @param {Interval[]} intervals
 * @returns {Interval}
 */
export function hull(intervals) {
  if (intervals.length === 0) return [0, 1];
  const from = intervals.reduce((least, [start]) => Math.min(least, start), Infinity);
  return [from, intervals.reduce((most, [, end]) => Math.max(most, end), from + 1)];
}

/**
 * @param {Interval} one
 * @param {Interval} other
 * @returns {Interval | null}
 */
export function overlap(one, other) {
  const [from, to] = [Math.max(one[0], other[0]), Math.min(one[1], other[1])];
  return from < to ? [from, to] : null;
}
