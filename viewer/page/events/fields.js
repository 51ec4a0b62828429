/** @import { Row } from "../data/types.js" */
/** @import { Session } from "../ui/session.js" */

/**
 * A column of the event table. A number is its own value, and NaN if the event has none.
 * A text is an index into `texts`, so that a filter looks at each distinct text once.
 * @typedef {{value: (event: number) => number, texts?: string[]}} Field
 */

/**
 * @param {Session} session
 * @returns {Map<string, Field>}
 */
export function eventFields(session) {
  const { trace } = session;
  const { events, dispatch } = trace;

  /** @type {(text: (row: Row) => string) => Field} */
  const ofRow = (text) => {
    const all = ["", ...dispatch.code.map(text)];
    const texts = [...new Set(all)];
    const indices = new Map(texts.map((text, index) => [text, index]));
    const byRow = Uint32Array.from(all, (text) => indices.get(text) ?? 0);
    return { texts, value: (event) => byRow[events.row[event] + 1] };
  };
  /** @type {(column: ArrayLike<number>, texts?: string[]) => Field} */
  const ofEvent = (column, texts) => ({ texts, value: (event) => column[event] });
  /** @type {(key: "se" | "cu" | "simd" | "slot") => Field} */
  const ofWave = (key) => ({ value: (event) => events.waveOf(event)[key] });
  const lanes = events.waves.map((wave) => trace.laneOf(wave));
  const iteration = (/** @type {number} */ event) => {
    const index = lanes[events.wave[event]].iterationAt(session.state.loop, events.time[event]);
    return index === null ? NaN : events.iterations.number[index];
  };
  const names = (/** @type {{name: string}[]} */ entries) => entries.map(({ name }) => name);

  return new Map(
    Object.entries({
      time: ofEvent(events.time),
      duration: ofEvent(events.duration),
      stall: ofEvent(events.stall),
      cause: ofEvent(events.cause, names(dispatch.classes)),
      wave: ofEvent(events.wave, names(events.waves)),
      iteration: { value: iteration },
      pc: ofRow((row) => row.pc),
      instruction: ofRow((row) => row.text),
      source: ofRow((row) => trace.placeOf(row)),
      mnemonic: ofRow((row) => row.text.split(" ")[0]),
      category: ofEvent(events.category, dispatch.categories),
      se: ofWave("se"),
      cu: ofWave("cu"),
      simd: ofWave("simd"),
      slot: ofWave("slot"),
    }),
  );
}
