import { lastAtMost } from "./bisect.js";

/** Spans between two stored running totals. */
const STRIDE = 16;
/** The kind of the time that no span covers. */
const NOTHING = 255;

/**
 * Stretches of time, each of one kind. The cycles of each kind in any interval cost a few steps,
 * however many spans it holds, which is what keeps a zoomed-out timeline fast.
 */
export class Spans {
  /**
   * @param {number} kindCount
   * @param {number} capacity the spans to come, and one more for each gap between them
   */
  constructor(kindCount, capacity) {
    this.kindCount = kindCount;
    this.starts = new Float64Array(capacity + 1);
    this.kinds = new Uint8Array(capacity + 1).fill(NOTHING);
    this.totals = new Float64Array((Math.floor(capacity / STRIDE) + 1) * kindCount);
    this.running = new Float64Array(kindCount);
    this.count = 0;
    this.starts[0] = -Infinity;
  }

  /**
   * Appends a span, less any part that overlaps those before it.
   * @param {number} start
   * @param {number} end
   * @param {number} kind
   */
  add(start, end, kind) {
    if (start > this.starts[this.count]) this.#extend(start, NOTHING);
    if (end > this.starts[this.count]) this.#extend(end, kind < this.kindCount ? kind : NOTHING);
  }

  /**
   * @param {number} end
   * @param {number} kind
   */
  #extend(end, kind) {
    if (kind !== NOTHING) this.running[kind] += end - this.starts[this.count];
    this.kinds[this.count] = kind;
    this.starts[++this.count] = end;
    if (this.count % STRIDE === 0) this.totals.set(this.running, (this.count / STRIDE) * this.kindCount);
  }

  /** @param {number} time */
  at(time) {
    const index = lastAtMost(this.starts, time, 0, this.count + 1);
    const kind = this.kinds[index];
    return kind === NOTHING ? null : { kind, start: this.starts[index], end: this.starts[index + 1] };
  }

  /**
   * Calls `visit` with each span that overlaps an interval.
   * @param {import("./types.js").Interval} interval
   * @param {(kind: number, start: number, end: number) => void} visit
   */
  forEach([from, to], visit) {
    const { starts, kinds, count } = this;
    for (let at = lastAtMost(starts, from, 0, count + 1); at < count && starts[at] < to; at++)
      if (kinds[at] !== NOTHING) visit(kinds[at], starts[at], starts[at + 1]);
  }

  /**
   * Calls `visit` with the cycles of each kind in each of `steps` equal parts of an interval.
   * @param {number} from
   * @param {number} to
   * @param {number} steps
   * @param {(step: number, cycles: Float64Array) => void} visit
   */
  sweep(from, to, steps, visit) {
    const { starts, kinds, totals, kindCount, count } = this;
    // Running totals: up to the start of the span at `index`, and up to the end of the previous step.
    const [sums, before, cycles] = [0, 0, 0].map(() => new Float64Array(kindCount));
    let index = 0;
    for (let step = -1; step < steps; step++) {
      const end = from + ((to - from) * (step + 1)) / steps;
      if (index + STRIDE <= count && starts[index + STRIDE] <= end) {
        const stride = Math.floor(lastAtMost(starts, end, index, count + 1) / STRIDE);
        for (let kind = 0; kind < kindCount; kind++) sums[kind] = totals[stride * kindCount + kind];
        index = stride * STRIDE;
      }
      for (; index < count && starts[index + 1] <= end; index++) {
        if (kinds[index] !== NOTHING) sums[kinds[index]] += starts[index + 1] - starts[index];
      }
      for (let kind = 0; kind < kindCount; kind++) {
        const total = kind === kinds[index] ? sums[kind] + (end - starts[index]) : sums[kind];
        cycles[kind] = total - before[kind];
        before[kind] = total;
      }
      if (step >= 0) visit(step, cycles);
    }
  }

  /**
   * The cycles of each kind in an interval.
   * @param {import("./types.js").Interval} interval
   */
  within([from, to]) {
    /** @type {number[]} */
    let found = [];
    this.sweep(from, to, 1, (_, cycles) => (found = [...cycles]));
    return found;
  }
}
