// The event table of a thread trace.

import { mnemonicOf } from "../data/listing.js";
import { plain } from "../data/match.js";

/** @import { Row } from "../data/types.js" */
/** @import { Field, Predicate, Table } from "../events/query.js" */
/** @import { WaveSession } from "./describe.js" */

const SHOWN = "time duration charged stalled cause pc source instruction wave iteration";
const GROUPINGS = "instruction mnemonic pc source cause category wave iteration simd se";

/**
 * @param {WaveSession} session
 * @returns {Table}
 */
export function waveTable(session) {
  const { events, listing } = session.trace;
  return {
    fields: waveFields(session),
    shown: SHOWN.split(" "),
    groupings: GROUPINGS.split(" "),
    example: "duration > 200 and mnemonic ~ wait",
    unit: "cycles",
    find(text) {
      const waves = events.waves.map(({ name }) => `${name}_`.startsWith(`${plain(text)}_`));
      if (waves.includes(true))
        return { test: (event) => waves[events.wave[event]], isWhole: true, isEmpty: false };
      const { matches, isWhole } = listing.find(text);
      return {
        test: (event) => matches[events.row[event]] === true,
        isWhole,
        isEmpty: !matches.includes(true),
      };
    },
  };
}

/**
 * @param {WaveSession} session
 * @returns {Map<string, Field>}
 */
function waveFields(session) {
  const { trace, clock } = session;
  const { events, dispatch, listing } = trace;

  /** @type {(text: (row: Row) => string) => Field} */
  const ofRow = (text) => {
    const all = ["", ...dispatch.code.map(text)];
    const texts = [...new Set(all)];
    const indices = new Map(texts.map((text, index) => [text, index]));
    const byRow = Uint32Array.from(all, (text) => indices.get(text) ?? 0);
    return { texts, value: (event) => byRow[events.row[event] + 1] };
  };
  /** @type {(column: ArrayLike<number>) => Field} */
  const cycles = (column) => ({ value: (event) => column[event], parse: clock.parse });
  /** @type {(column: ArrayLike<number>, texts: string[]) => Field} */
  const named = (column, texts) => ({ texts, value: (event) => column[event] });
  /** @type {(key: "se" | "cu" | "simd" | "slot") => Field} */
  const ofWave = (key) => ({ value: (event) => events.waveOf(event)[key] });
  const lanes = events.waves.map((wave) => trace.laneOf(wave));
  const iteration = (/** @type {number} */ event) => {
    const index = lanes[events.wave[event]].iterationAt(session.state.loop, events.time[event]);
    return index === null ? NaN : events.iterations.number[index];
  };
  /** @type {(text: string) => Predicate | null} */
  const fromLine = (text) => {
    const test = listing.lineTest(text);
    const rows = test && listing.code.map(test);
    return rows && ((event) => rows[events.row[event]] === true);
  };
  const names = (/** @type {{name: string}[]} */ entries) => entries.map(({ name }) => name);

  return new Map(
    Object.entries({
      time: cycles(events.time),
      duration: cycles(events.duration),
      stall: cycles(events.stall),
      cause: named(events.cause, names(dispatch.classes)),
      wave: named(events.wave, names(events.waves)),
      iteration: { value: iteration },
      pc: ofRow((row) => row.pc ?? ""),
      instruction: ofRow((row) => row.text),
      source: { ...ofRow((row) => listing.placeOf(row)), meaning: fromLine },
      mnemonic: ofRow(mnemonicOf),
      category: named(events.category, dispatch.categories),
      se: ofWave("se"),
      cu: ofWave("cu"),
      simd: ofWave("simd"),
      slot: ofWave("slot"),
      charged: cycles(events.cycles),
      stalled: cycles(events.stalled),
    }),
  );
}
