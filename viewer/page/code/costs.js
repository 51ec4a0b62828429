import { make, styled } from "../ui/dom.js";
import { percent } from "../ui/format.js";

/** @import { Trace } from "../data/trace.js" */
/** @import { Session } from "../ui/session.js" */

/** @param {Iterable<number>} values */
export const largest = (values) => [...values].reduce((most, value) => Math.max(most, value), 1);

/** @param {Trace} trace */
export const hasBlame = (trace) => trace.dispatch.code.some((row) => row.blamed !== null);

/** The chosen cost: of the whole trace as the report has it, or of the events in the selected range. */
export class Costs {
  /** @param {Session} session */
  constructor({ trace, state: { range, cost } }) {
    const { code, files } = trace.dispatch;
    const measured = cost === "cycles" ? "cycles" : "stalled";
    // Blame for the idle matrix pipe is known only for the whole trace.
    const name = cost === "blamed" && !range && hasBlame(trace) ? "blamed" : measured;
    this.name = name;
    this.hits = code.map((row) => (range ? 0 : row.hits));
    this.rows = code.map((row) => (range ? 0 : (row[name] ?? 0)));
    if (range) {
      const { row, [measured]: column } = trace.events;
      trace.forEachEvent(range, (event) => {
        if (row[event] < 0) return;
        this.hits[row[event]]++;
        this.rows[row[event]] += column[event];
      });
    }
    /**
     * By file and line, with all that was inlined there.
     * @type {Map<number, number>[]}
     */
    this.lines = files.map(() => new Map());
    code.forEach(({ frames }, row) => {
      for (const [file, line] of new Map(frames.map((frame) => [String(frame), frame])).values()) {
        this.lines[file].set(line, (this.lines[file].get(line) ?? 0) + this.rows[row]);
      }
    });
    this.total = this.rows.reduce((sum, value) => sum + value, 0);
    this.rowPeak = largest(this.rows);
    this.linePeak = largest(this.lines.map((file) => largest(file.values())));
  }

  /**
   * A line of a listing, shaded by its cost, with its share after its name.
   * @param {string} name
   * @param {number | undefined} cost
   * @param {number} peak
   * @param {HTMLElement[]} cells
   */
  shadedLine(name, cost, peak, ...cells) {
    const share = make("span", "share", cost ? percent(cost / this.total) : cost === 0 ? "·" : "");
    const line = make("div", "line", make("span", "address", name), share, ...cells);
    return styled(line, { "--heat": (cost ?? 0) / peak });
  }
}
