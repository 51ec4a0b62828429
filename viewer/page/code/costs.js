import { make, styled } from "../ui/dom.js";
import { percent } from "../ui/format.js";

/** @import { Listing } from "../data/listing.js" */
/** @import { Frame, Row } from "../data/types.js" */
/** @import { Session } from "../ui/session.js" */

/** @typedef {{name: string, label: string, heading: string, of: (row: Row) => number | null}} Cost */

/** @param {Iterable<number>} values */
export const largest = (values) => [...values].reduce((most, value) => Math.max(most, value), 1);

/** @param {Row} row */
const isTraced = (row) => row.kernel === null;

/** @param {Row} row */
function stalledSamples({ samples }) {
  const counts = Object.values(samples?.stall_reasons ?? {});
  return counts.length > 0 ? counts.reduce((sum, count) => sum + count) : null;
}

/**
 * The first that a listing has is the one that the report ranks by.
 * @type {Cost[]}
 */
const COSTS = [
  {
    name: "blamed",
    label: "matrix pipe left idle",
    heading: "Pipe idle",
    of: (row) => row.blamed,
  },
  {
    name: "cycles",
    label: "all cycles",
    heading: "Cycles",
    of: (row) => (isTraced(row) ? row.cycles : null),
  },
  {
    name: "stalled",
    label: "stalled cycles",
    heading: "Stalled",
    of: (row) => (isTraced(row) ? row.stalled : null),
  },
  { name: "samples", label: "PC samples", heading: "Samples", of: (row) => row.samples?.total ?? null },
  { name: "waiting", label: "stalled PC samples", heading: "Stalled", of: stalledSamples },
];

/** @param {Listing} listing */
export const costsOf = ({ code }) => COSTS.filter(({ of }) => code.some((row) => of(row) !== null));

/** The chosen cost: of everything as the report has it, or of the events in the range, where that is known. */
export class Costs {
  /** @param {Session} session */
  constructor(session) {
    const { trace, state } = session;
    const { code, files } = trace.listing;
    const offered = costsOf(trace.listing);
    const standard = offered.find(({ name }) => !state.range || name !== "blamed") ?? offered[0];
    this.cost = offered.find(({ name }) => name === state.cost) ?? standard;
    const inRange = state.range && trace.costsIn(state, this.cost.name);
    this.hits = inRange?.hits ?? code.map((row) => row.hits);
    this.rows = inRange?.rows ?? code.map((row) => this.cost.of(row) ?? 0);
    this.coverage = inRange ? session.coverage().trim() : wholeCoverage(session, this.cost);

    /**
     * By file and line: its own instructions' cost, and that with all that was inlined there.
     * @type {Map<number, {own: number, inclusive: number}>[]}
     */
    this.lines = files.map(() => new Map());
    code.forEach(({ source, frames }, row) => {
      for (const frame of new Map(frames.map((frame) => [String(frame), frame])).values())
        this.#line(frame).inclusive += this.rows[row];
      if (source) this.#line(source).own += this.rows[row];
    });
    /** The source lines that have a cost of their own, the costliest first. */
    this.ranking = this.lines
      .flatMap((lines, file) =>
        [...lines].map(([line, { own }]) => ({ frame: /** @type {Frame} */ ([file, line]), own })),
      )
      .filter(({ own }) => own > 0)
      .sort((a, b) => b.own - a.own);
    this.total = this.rows.reduce((sum, value) => sum + value, 0);
    this.rowPeak = largest(this.rows);
    this.linePeak = this.ranking[0]?.own ?? 1;
  }

  /** @param {Frame} frame */
  #line([file, line]) {
    const costs = this.lines[file].get(line) ?? { own: 0, inclusive: 0 };
    this.lines[file].set(line, costs);
    return costs;
  }

  /** @param {number | undefined} cost */
  share(cost) {
    return cost ? percent(cost / this.total) : cost === 0 ? "·" : "";
  }

  /**
   * A line of a listing, shaded by its cost, with its share after its name.
   * @param {string} name
   * @param {number | undefined} cost
   * @param {number} peak
   * @param {HTMLElement[]} cells
   */
  shadedLine(name, cost, peak, ...cells) {
    const line = make(
      "div",
      "line",
      make("span", "address", name),
      make("span", "share", this.share(cost)),
      ...cells,
    );
    return styled(line, { "--heat": (cost ?? 0) / peak });
  }
}

/**
 * @param {Session} session
 * @param {Cost} cost
 */
function wholeCoverage({ trace: { selection }, state }, { name }) {
  const isSampled = name === "samples" || name === "waiting";
  const all = isSampled ? "of all sampled launches" : selection ? `in ${selection}` : "in the whole trace";
  return state.range ? `${all}: this is not known for a range` : all;
}
