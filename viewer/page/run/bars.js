import { lastAtMost } from "../data/bisect.js";
import { Spans } from "../data/spans.js";

/** @import { Interval } from "../data/types.js" */

/** Events that would lie deeper share the last level. */
const MOST_LEVELS = 32;

/**
 * When at least one of some events is under way.
 * @param {{time: Float64Array, end: (event: number) => number}} all
 * @param {ArrayLike<number>} events by their starts
 */
export function busyTime(all, events) {
  const busy = new Spans(1, 2 * events.length);
  for (let at = 0; at < events.length; at++) busy.add(all.time[events[at]], all.end(events[at]), 0);
  return busy;
}

/** Events that follow one another. */
export class Level {
  /**
   * @param {{time: Float64Array, end: (event: number) => number}} all
   * @param {number[]} events by their starts
   */
  constructor(all, events) {
    this.events = Uint32Array.from(events);
    this.starts = new Float64Array(events.length);
    /** They ascend, so in the last level one may be later than its event's own. */
    this.ends = new Float64Array(events.length);
    /** The time that the events before each have covered. */
    this.covered = new Float64Array(events.length + 1);
    for (let at = 0, reach = -Infinity; at < events.length; at++) {
      const start = (this.starts[at] = all.time[events[at]]);
      const end = (this.ends[at] = Math.max(reach, all.end(events[at])));
      this.covered[at + 1] = this.covered[at] + end - Math.max(start, reach);
      reach = end;
    }
  }

  /**
   * The positions of the first event that reaches into an interval, and of the one after the last.
   * @param {Interval} interval
   */
  within([from, to]) {
    // Times are whole, so this keeps a mark that lies on the interval's start.
    return [lastAtMost(this.ends, Math.ceil(from) - 0.5) + 1, lastAtMost(this.starts, to) + 1];
  }

  /**
   * Of some events, the one that runs when half of their time has passed.
   * @param {number} first
   * @param {number} end
   */
  weightedMiddle(first, end) {
    const half = (this.covered[first] + this.covered[end]) / 2;
    return Math.max(first, lastAtMost(this.covered, half, first, end));
  }
}

/** The events of one track. One that starts inside another lies a level below it. */
export class Bars {
  /** @type {Spans | undefined} */
  #busy;
  /** @type {{levels: Level[], depths: Uint8Array} | undefined} */
  #stacked;

  /**
   * @param {{time: Float64Array, end: (event: number) => number}} all
   * @param {number[]} events ascending, which is by their starts
   */
  constructor(all, events) {
    this.all = all;
    this.events = Uint32Array.from(events);
  }

  /** On first use, as a framework has hundreds of streams that nobody opens. */
  #stack() {
    const { all, events } = this;
    const depths = new Uint8Array(events.length);
    /** @type {number[][]} */
    const levels = [];
    /** @type {number[]} */
    const ends = [];
    events.forEach((event, at) => {
      let depth = 0;
      while (depth < Math.min(ends.length, MOST_LEVELS - 1) && ends[depth] > all.time[event]) depth++;
      (levels[depth] ??= []).push(event);
      ends[depth] = all.end(event);
      depths[at] = depth;
    });
    return { levels: levels.map((events) => new Level(all, events)), depths };
  }

  get levels() {
    return (this.#stacked ??= this.#stack()).levels;
  }

  /** @param {number} event one of these */
  depthOf(event) {
    return (this.#stacked ??= this.#stack()).depths[this.positionOf(event)];
  }

  get busy() {
    return (this.#busy ??= busyTime(this.all, this.events));
  }

  /**
   * Its place in `events`, or -1.
   * @param {number} event
   */
  positionOf(event) {
    const at = lastAtMost(this.events, event);
    return this.events[at] === event ? at : -1;
  }

  /**
   * The events that began before one and end no earlier.
   * @param {number} inner
   */
  around(inner) {
    const { all } = this;
    return this.levels
      .map((level) => level.events[lastAtMost(level.events, inner - 1)])
      .filter(
        (outer) =>
          outer !== undefined && all.end(outer) >= all.end(inner) && all.end(outer) > all.time[inner],
      );
  }

  /**
   * The event that starts last before a moment, or else the first.
   * @param {number} time
   */
  near(time) {
    const starters = this.levels.map(
      (level) => level.events[lastAtMost(level.starts, time)] ?? this.events[0],
    );
    return Math.max(...starters);
  }
}
