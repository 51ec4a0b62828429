/** @import { Interval, WaveEntry } from "./types.js" */
/** @import { Column } from "./unpack.js" */

/**
 * A wave, with where its instructions, states, slices and iterations start in their arrays.
 * @typedef {WaveEntry & {first: number, firstState: number, firstSlice: number, firstIteration: number, drain?: Drain}} Wave
 */

/** @typedef {{event: number, span: Interval}} Drain the wait at a wave's end, and the access that it is charged to */

/** Every embedded instruction, as parallel arrays, wave after wave. An event is an index into them. */
export class Events {
  /**
   * @param {WaveEntry[]} entries
   * @param {Record<string, Column>} columns
   * @param {string[]} classNames
   * @param {(number | null)[]} places where each row of the code table is listed
   */
  constructor(entries, columns, classNames, places) {
    let [count, states, slices, iterations] = [0, 0, 0, 0];
    /** @type {Wave[]} */
    this.waves = entries.map((entry) => ({
      ...entry,
      first: (count += entry.embedded) - entry.embedded,
      firstState: (states += entry.states) - entry.states,
      firstSlice: (slices += entry.slices) - entry.slices,
      firstIteration: (iterations += entry.iterations) - entry.iterations,
    }));
    this.count = count;

    this.wave = new Uint32Array(count);
    this.time = new Float64Array(count);
    /** The row of the listing; -1 without a PC. */
    this.row = new Int32Array(count);
    this.duration = new Int32Array(count);
    this.stall = columns.stall.fill(new Uint32Array(count));
    this.category = columns.category.fill(new Uint8Array(count));
    /** For a wait, how many events earlier its load lies; otherwise 0. */
    this.culprit = columns.culprit.fill(new Uint32Array(count));
    /** Its share of the wave's time. Unlike durations, these add up. */
    this.cycles = new Uint32Array(count);
    /** Those of its cycles in which the wave made no progress. */
    this.stalled = new Uint32Array(count);
    /** The class of its longest stall, or of its work if it had none. */
    this.cause = new Uint8Array(count).fill(classNames.indexOf("work"));

    this.states = {
      kind: columns.state.fill(new Uint8Array(states)),
      length: columns.state_length.fill(new Float64Array(states)),
    };
    this.slices = {
      kind: new Uint8Array(slices),
      length: columns.slice_length.fill(new Float64Array(slices)),
    };
    this.iterations = {
      loop: columns.iteration_loop.fill(new Uint32Array(iterations)),
      number: columns.iteration_number.fill(new Uint32Array(iterations)),
      start: columns.iteration_start.accumulate(new Float64Array(iterations)),
      length: columns.iteration_length.fill(new Float64Array(iterations)),
      full: columns.iteration_full.fill(new Uint8Array(iterations)),
    };

    this.waves.forEach((wave, index) => {
      const end = wave.first + wave.embedded;
      this.wave.fill(index, wave.first, end);
      this.#readInstructions(wave, columns, places);
      this.#sumSlices(wave, columns.slice, classNames);
    });
  }

  /**
   * @param {Wave} wave
   * @param {Record<string, Column>} columns
   * @param {(number | null)[]} places
   */
  #readInstructions(wave, { gap, work, row }, places) {
    let [end, tableRow] = [wave.begin, -1];
    for (let event = wave.first; event < wave.first + wave.embedded; event++) {
      this.time[event] = end + gap.next();
      this.duration[event] = this.stall[event] + work.next();
      end = this.end(event);
      tableRow += row.next();
      this.row[event] = tableRow < 0 ? -1 : (places[tableRow] ?? -1);
    }
  }

  /**
   * @param {Wave} wave
   * @param {Column} slices for each, how far its instruction lies past the previous one's, times the classes, plus its class
   * @param {string[]} classNames
   */
  #sumSlices(wave, slices, classNames) {
    const [work, unknown, drain] = ["work", "unknown", "drain"].map((name) => classNames.indexOf(name));
    const { kind, length } = this.slices;
    let [event, time] = [wave.first, wave.shown[0]];
    for (let slice = wave.firstSlice; slice < wave.firstSlice + wave.slices; slice++) {
      const both = slices.next();
      const step = Math.floor(both / classNames.length);
      kind[slice] = both - step * classNames.length;
      event += step;
      time += length[slice];
      if (kind[slice] === drain) wave.drain = { event, span: [time - length[slice], time] };
      // What follows the last instruction of a wave that was cut off is not that instruction's.
      if (kind[slice] === unknown && this.row[event] >= 0) continue;
      this.cycles[event] += length[slice];
      if (kind[slice] === work) continue;
      if (length[slice] > this.stalled[event]) this.cause[event] = kind[slice];
      this.stalled[event] += length[slice];
    }
  }

  /** @param {number} event */
  waveOf(event) {
    return this.waves[this.wave[event]];
  }

  /** @param {number} event */
  end(event) {
    return this.time[event] + this.duration[event];
  }
}
