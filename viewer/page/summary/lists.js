// The summary's cards that are lists: findings, hotspots, waits, loops and the typical iteration.

import { button, make, table } from "../ui/dom.js";
import { percent, tenths, whole } from "../ui/format.js";
import { bar, card, lineName, place, siteLink } from "./parts.js";

/** @import { Report, Typical } from "../data/report.js" */
/** @import { Session } from "../ui/session.js" */

/** @param {number | null | undefined} value */
const optional = (value) => (typeof value === "number" ? whole(value) : "–");

/**
 * A finding about the launch has no cycles.
 * @param {number} cycles
 * @param {number} share
 * @param {string} cause
 */
function cost(cycles, share, cause) {
  if (cycles === 0) return make("div", "cost");
  const figures = [make("strong", {}, whole(cycles)), make("small", {}, percent(share))];
  return make("div", "cost", ...figures, bar(share, cause));
}

/**
 * @param {Session} session
 * @param {Report} report
 * @param {string} unit
 */
export function findingsCard(session, { findings }, unit) {
  const items = findings.map(({ title, evidence, advice, cycles, share, classes, site }) =>
    make(
      "li",
      {},
      cost(cycles, share, classes[0] ?? "work"),
      make(
        "div",
        {},
        make("h3", {}, siteLink(session, site, title)),
        make("p", "hint", evidence),
        make("p", {}, make("b", {}, "Try: "), advice),
        siteLink(session, site, make("span", "code", `${lineName(site.source) || site.pc}  ${site.text}`)),
      ),
    ),
  );
  const list =
    items.length > 0
      ? make("ol", {}, ...items)
      : make("p", "hint", "Nothing stands out. The budget shows where the cycles went.");
  return card("findings", "What to try", `in this order; cycles per ${unit} are not gains`, list);
}

/**
 * @param {Session} session
 * @param {Report} report
 */
export function hotspotsCard(session, { hotspots: { instructions } }) {
  if (instructions.length === 0) return null;
  const hasBlame = instructions[0].blame !== null;
  const peak = instructions[0].blame ?? instructions[0].cycles;
  const rows = instructions.map((hotspot) => [
    siteLink(session, hotspot),
    bar((hotspot.blame ?? hotspot.cycles) / peak, hotspot.class),
    whole(hotspot.blame ?? hotspot.cycles),
    hotspot.class,
    place(hotspot),
  ]);
  const note = hasBlame ? "idle cycles of the matrix pipe charged to each (modelled)" : "cycles of all waves";
  return card(
    "hotspots",
    "Hottest instructions",
    note,
    table(
      "",
      [["Instruction", "wide"], ["", "chart"], ["Cycles", "number"], ["Cause"], ["At", "where"]],
      rows,
    ),
  );
}

/**
 * @param {Session} session
 * @param {Report} report
 */
export function waitsCard(session, { waits }) {
  const rows = waits
    .filter(({ stalled }) => stalled > 0)
    .map(({ wait, culprit, stalled, executions, distance, latency }) => [
      siteLink(session, wait),
      culprit ? siteLink(session, culprit) : "unknown",
      percent(stalled / executions),
      optional(distance),
      optional(latency),
    ]);
  if (rows.length === 0) return null;
  const listing = table(
    "",
    [
      ["Wait", "wide"],
      ["Its load", "wide"],
      ["Stalls", "number"],
      ["Distance", "number"],
      ["Latency", "number"],
    ],
    rows,
  );
  return card("waits", "What the waits waited for", "inferred; median cycles from the load's issue", listing);
}

/**
 * @param {Session} session
 * @param {Report} report
 */
export function loopsCard(session, { loops }) {
  if (loops.length < 2) return null;
  const rows = loops.map(({ id, depth, header, share, trips, trips_at_least, cycles_per_iteration }) => [
    siteLink(session, header, "· ".repeat(depth) + session.trace.loopLabel(id)),
    bar(share, "work"),
    percent(share),
    `${trips_at_least ? "≥ " : ""}${optional(trips?.p50)}`,
    optional(cycles_per_iteration?.mean),
  ]);
  const listing = table(
    "",
    [
      ["Loop", "wide"],
      ["", "chart"],
      ["Time", "number"],
      ["Trips", "number"],
      ["Iteration", "number"],
    ],
    rows,
  );
  return card("loops", "Loops", "median trips, mean cycles", listing);
}

/**
 * @param {Session} session
 * @param {Typical} typical
 * @param {string} unit
 */
export function typicalCard(session, typical, unit) {
  const { span, phases, iteration } = typical;
  const wave = session.trace.events.waves.find(({ name }) => name === typical.wave);
  const isEmbedded = wave !== undefined && wave.shown[0] <= span.start && span.end <= wave.shown[1];
  const show = () => {
    session.selectEvent(wave ? session.trace.laneOf(wave).eventAt(span.start, Infinity) : null);
    session.frame([span.start, span.end]);
    session.openTab("timeline");
  };
  const longest = phases.reduce((most, { cycles }) => Math.max(most, cycles), 1);
  const rows = phases.map(({ summary, slowest, at, cycles, mean }) => [
    whole(at),
    siteLink(session, slowest, summary),
    bar(cycles / longest, "work"),
    whole(cycles),
    tenths(mean),
  ]);
  return card(
    "typical",
    `A typical ${unit}`,
    `${typical.wave}${iteration === null ? "" : `, number ${iteration}`}`,
    make(
      "div",
      "scroller",
      table(
        "",
        [
          ["At", "number"],
          ["Phase", "wide"],
          ["", "chart"],
          ["Cycles", "number"],
          ["Mean", "number"],
        ],
        rows,
      ),
    ),
    isEmbedded && button({}, show, "Show it in the timeline"),
  );
}
