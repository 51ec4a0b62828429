/** @import { Session } from "../ui/session.js" */

/**
 * @typedef {object} Costs
 * @property {number[]} hits by row
 * @property {number[]} rows the chosen cost, by row
 * @property {Map<number, number>[]} lines by file and line, with all that was inlined there
 * @property {number} total
 */

/**
 * The chosen cost: of the whole trace as the report has it, or of the events in the selected range.
 * @param {Session} session
 * @returns {Costs}
 */
export function codeCosts({ trace, state }) {
  const { code, files } = trace.dispatch;
  const cost = effectiveCost({ trace, state });
  const hits = code.map((row) => (state.range ? 0 : row.hits));
  const rows = code.map((row) => (state.range ? 0 : (row[cost] ?? 0)));
  if (state.range && cost !== "blamed") {
    const { events } = trace;
    const column = events[cost];
    trace.forEachEvent(state.range, (event) => {
      const row = events.row[event];
      if (row < 0) return;
      hits[row]++;
      rows[row] += column[event];
    });
  }
  const lines = files.map(() => new Map());
  code.forEach(({ frames }, row) => {
    const distinct = new Map(frames.map((frame) => [String(frame), frame]));
    for (const [file, line] of distinct.values())
      lines[file].set(line, (lines[file].get(line) ?? 0) + rows[row]);
  });
  return { hits, rows, lines, total: rows.reduce((sum, value) => sum + value, 0) };
}

/**
 * Blame for the idle matrix pipe is known only for the whole trace, and only if there is matrix work.
 * @param {Pick<Session, "trace" | "state">} session
 */
export function effectiveCost({ trace, state }) {
  if (state.cost === "blamed" && !state.range && hasBlame(trace)) return "blamed";
  return state.cost === "cycles" ? "cycles" : "stalled";
}

/** @param {Session["trace"]} trace */
export function hasBlame(trace) {
  return trace.dispatch.code.some((row) => row.blamed !== null);
}
