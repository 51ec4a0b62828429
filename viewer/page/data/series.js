import { lastAtMost } from "./bisect.js";

/** @import { Interval } from "./types.js" */

/** A value over time: levels, which are 0 before the first, or samples, each of which counts over a period. */
export class Series {
  /**
   * @param {Float64Array} starts ascending
   * @param {ArrayLike<number>} values
   * @param {Float64Array | null} ends of the samples; null for levels, each of which holds until the next
   */
  constructor(starts, values, ends) {
    this.starts = starts;
    this.values = values;
    this.isSampled = ends !== null;
    this.ends = ends ?? starts.map((_, at) => starts[at + 1] ?? Infinity);
    this.peak = 0;
    for (let at = 0; at < values.length; at++) this.peak = Math.max(this.peak, values[at]);
  }

  /** @returns {Interval} */
  get extent() {
    const last = this.starts.length - 1;
    return [this.starts[0], (this.isSampled ? this.ends : this.starts)[last]];
  }

  /**
   * Calls `visit` with the largest value in each of `steps` equal parts of an interval that has any.
   * @param {Interval} interval
   * @param {number} steps
   * @param {(step: number, peak: number) => void} visit
   */
  sweep([from, to], steps, visit) {
    const { starts, ends, values } = this;
    const width = (to - from) / steps;
    let index = lastAtMost(starts, from);
    for (let step = 0; step < steps; step++) {
      const start = from + width * step;
      let peak = index >= 0 && ends[index] > start ? values[index] : -Infinity;
      while (index + 1 < starts.length && starts[index + 1] < start + width)
        peak = Math.max(peak, values[++index]);
      if (peak > -Infinity) visit(step, peak);
    }
  }

  /**
   * Over the samples that are drawn in an interval, or over the time that each level held in it.
   * @param {Interval} interval
   */
  statistics([from, to]) {
    const { starts, ends, values, isSampled } = this;
    let [minimum, maximum, weights, mean, squares] = [Infinity, -Infinity, 0, 0, 0];
    if (!isSampled && from < starts[0]) [minimum, maximum, weights] = [0, 0, Math.min(to, starts[0]) - from];
    for (let at = Math.max(0, lastAtMost(starts, from)); at < starts.length && starts[at] < to; at++) {
      const held = Math.min(to, ends[at]) - Math.max(from, starts[at]);
      if (held <= 0) continue;
      const [value, weight] = [values[at], isSampled ? 1 : held];
      minimum = Math.min(minimum, value);
      maximum = Math.max(maximum, value);
      // Welford's update, as the squares of counters would cancel.
      const distance = value - mean;
      weights += weight;
      mean += (distance * weight) / weights;
      squares += weight * distance * (value - mean);
    }
    return weights === 0 ? null : { minimum, maximum, mean, deviation: Math.sqrt(squares / weights) };
  }
}
