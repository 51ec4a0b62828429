import { lastAtMost } from "./bisect.js";
import { Spans } from "./spans.js";

/** @import { Events, Wave } from "./events.js" */
/** @import { Interval } from "./types.js" */

export const STATES = ["empty", "idle", "exec", "wait", "stall", "switched-out"];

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
   * The instruction at a moment. If that is under half of `slack`, and so too short to aim at, the longest within that.
   * @param {number} time
   * @param {number} slack
   */
  eventAt(time, slack) {
    const { events } = this;
    const wave = this.wavesIn([time, time]).at(-1);
    if (!wave || time < wave.shown[0] - slack || time > wave.shown[1] + slack) return null;
    const end = wave.first + wave.embedded;
    const exact = lastAtMost(events.time, time, wave.first, end);
    const isInside = exact >= wave.first && time <= events.end(exact);
    if (isInside && events.duration[exact] >= slack / 2) return exact;
    if (wave.drain && time >= wave.drain.span[0]) return wave.drain.event;
    let longest = null;
    const first = Math.max(wave.first, lastAtMost(events.time, time - slack, wave.first, end));
    for (let event = first; event < end && events.time[event] <= time + slack; event++) {
      if (events.end(event) < time - slack) continue;
      if (longest === null || events.duration[event] > events.duration[longest]) longest = event;
    }
    return longest;
  }

  /**
   * The instruction that starts last before a moment, in the wave that is nearest to it.
   * @param {number} time
   */
  eventNear(time) {
    const distance = (/** @type {Wave} */ wave) => Math.max(0, wave.begin - time, time - wave.end);
    const [wave] = this.waves
      .filter(({ embedded }) => embedded > 0)
      .sort((a, b) => distance(a) - distance(b));
    if (!wave) return null;
    return Math.max(wave.first, lastAtMost(this.events.time, time, wave.first, wave.first + wave.embedded));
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
