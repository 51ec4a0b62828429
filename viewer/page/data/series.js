import { lastAtMost } from "./bisect.js";

/** @import { Interval, TrackEntry } from "./types.js" */
/** @import { Column } from "./unpack.js" */

/** A value over time. A level holds until the next; a sample is drawn over the period before it. */
export class Series {
  /**
   * @param {TrackEntry} entry
   * @param {Record<string, Column>} columns
   */
  constructor(entry, columns) {
    this.entry = entry;
    this.times = columns.point_time.accumulate(new Float64Array(entry.points));
    this.values = columns.point_value.accumulate(new Int32Array(entry.points));
    this.peak = this.values.reduce((peak, value) => Math.max(peak, value), 0);
  }

  /** @param {number} time */
  at(time) {
    return this.values[lastAtMost(this.times, time + this.entry.period)] ?? 0;
  }

  /**
   * Calls `visit` with the largest value in each of `steps` equal parts of an interval.
   * @param {Interval} interval
   * @param {number} steps
   * @param {(step: number, peak: number) => void} visit
   */
  sweep(interval, steps, visit) {
    const { times, values, entry } = this;
    const [from, to] = interval.map((time) => time + entry.period);
    const stop = times[times.length - 1] + entry.period;
    let index = lastAtMost(times, from);
    for (let step = 0; step < steps && from + ((to - from) * step) / steps < stop; step++) {
      const end = from + ((to - from) * (step + 1)) / steps;
      let peak = index < 0 ? 0 : values[index];
      while (index + 1 < times.length && times[index + 1] < end) peak = Math.max(peak, values[++index]);
      visit(step, peak);
    }
  }

  /**
   * Over a counter's samples in an interval, or over the time that each level of occupancy held.
   * @param {Interval} interval
   */
  statistics([from, to]) {
    const { times, values } = this;
    let [minimum, maximum, weights, sum, squares] = [Infinity, -Infinity, 0, 0, 0];
    const last = lastAtMost(times, to);
    for (let index = lastAtMost(times, from - 1); index <= last; index++) {
      const start = index < 0 ? -Infinity : times[index];
      const end = index < last ? times[index + 1] : to;
      const weight = this.entry.sampled ? Number(start >= from) : end - Math.max(start, from);
      if (weight <= 0) continue;
      const value = index < 0 ? 0 : values[index];
      minimum = Math.min(minimum, value);
      maximum = Math.max(maximum, value);
      weights += weight;
      sum += weight * value;
      squares += weight * value * value;
    }
    if (weights === 0) return null;
    const mean = sum / weights;
    return { minimum, maximum, mean, deviation: Math.sqrt(Math.max(0, squares / weights - mean * mean)) };
  }
}
