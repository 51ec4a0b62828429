import { lastAtMost } from "./bisect.js";
import { Spans } from "./spans.js";

/** @import { Events, Wave } from "./events.js" */
/** @import { Interval } from "./types.js" */

export const STATES = ["empty", "idle", "exec", "wait", "stall"];

/** One wave slot: its waves, one after another. */
export class Lane {
  /** @type {Map<string, Spans>} */
  #spans = new Map();
  /** @type {Map<number, {indices: number[], starts: number[]}>} */
  #iterations = new Map();

  /**
   * @param {Events} events
   * @param {Wave[]} waves
   * @param {number} classCount
   */
  constructor(events, waves, classCount) {
    this.events = events;
    this.waves = waves.toSorted((a, b) => a.begin - b.begin);
    this.begins = this.waves.map((wave) => wave.begin);
    this.classCount = classCount;
  }

  /**
   * What its waves did: the decoder's states, or the report's causes.
   * @param {string} colouring
   */
  spans(colouring) {
    const spans = this.#spans.get(colouring) ?? this.#buildSpans(colouring === "causes");
    this.#spans.set(colouring, spans);
    return spans;
  }

  /** @param {boolean} byCause */
  #buildSpans(byCause) {
    const { kind, length } = byCause ? this.events.slices : this.events.states;
    const countOf = (/** @type {Wave} */ wave) => (byCause ? wave.slices : wave.states);
    const capacity = this.waves.reduce((sum, wave) => sum + countOf(wave) + 1, 0);
    const spans = new Spans(byCause ? this.classCount : STATES.length, capacity);
    for (const wave of this.waves) {
      const first = byCause ? wave.firstSlice : wave.firstState;
      let time = wave.shown[0];
      for (let at = first; at < first + countOf(wave); at++) {
        spans.add(time, (time += length[at]), kind[at]);
      }
    }
    return spans;
  }

  /** @param {Interval} interval */
  wavesIn([from, to]) {
    const first = Math.max(0, lastAtMost(this.begins, from));
    return this.waves.slice(first, lastAtMost(this.begins, to) + 1).filter((wave) => wave.end >= from);
  }

  /**
   * The instruction at a moment, or one that is within `slack` cycles of it.
   * @param {number} time
   * @param {number} slack
   */
  eventAt(time, slack) {
    const wave = this.wavesIn([time, time]).at(-1);
    if (!wave || time < wave.shown[0] - slack || time > wave.shown[1] + slack) return null;
    const end = wave.first + wave.embedded;
    const event = lastAtMost(this.events.time, time, wave.first, end);
    if (event >= wave.first && time <= this.events.end(event) + slack) return event;
    return event + 1 < end && this.events.time[event + 1] <= time + slack ? event + 1 : null;
  }

  /**
   * One loop's iterations, in order of time.
   * @param {number} loop
   */
  iterations(loop) {
    let found = this.#iterations.get(loop);
    if (!found) {
      const all = this.events.iterations;
      const indices = this.waves
        .flatMap((wave) => Array.from({ length: wave.iterations }, (_, at) => wave.firstIteration + at))
        .filter((index) => all.loop[index] === loop)
        .sort((a, b) => all.start[a] - all.start[b]);
      found = { indices, starts: indices.map((index) => all.start[index]) };
      this.#iterations.set(loop, found);
    }
    return found;
  }

  /**
   * @param {number} loop
   * @param {number} time
   */
  iterationAt(loop, time) {
    const { indices, starts } = this.iterations(loop);
    const at = lastAtMost(starts, time);
    return at >= 0 && time < starts[at] + this.events.iterations.length[indices[at]] ? indices[at] : null;
  }
}
