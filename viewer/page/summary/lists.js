// The summary's cards that are lists: findings, hotspots, source lines, waits, loops and the typical iteration.

import { bar, card, findingList, lineName } from "../ui/cards.js";
import { button, make, table } from "../ui/dom.js";
import { percent, tenths, whole } from "../ui/format.js";
import { place, siteLink } from "./sites.js";

/** @import { Report, Typical } from "../data/report.js" */
/** @import { WaveSession } from "../waves/describe.js" */

/** @param {number | null | undefined} value */
const optional = (value) => (typeof value === "number" ? whole(value) : "–");

/**
 * @param {WaveSession} session
 * @param {Report} report
 * @param {string} unit
 */
export function findingsCard(session, { findings }, unit) {
  const list =
    findings.length > 0
      ? findingList(findings, (site, ...children) => siteLink(session, site, ...children))
      : make("p", "hint", "Nothing stands out. The budget shows where the cycles went.");
  return card("findings", "What to try", `in this order; cycles per ${unit} are not gains`, list);
}

/**
 * @param {WaveSession} session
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
  const note = hasBlame
    ? "idle cycles of the matrix pipe charged to each (modelled)"
    : "cycles, summed over the waves";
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
 * @param {WaveSession} session
 * @param {Report} report
 */
export function linesCard(session, { hotspots: { lines } }) {
  if (lines.length === 0) return null;
  const costOf = (/** @type {import("../data/report.js").Cost} */ cost) => cost.blame ?? cost.cycles;
  const rows = lines.map(({ source, text, self, inclusive }) => {
    const show = () => {
      session.selectLine(session.trace.listing.frameOf(source));
      session.openTab("code");
    };
    return [
      button({ class: "link", title: source.path }, show, make("bdi", {}, lineName(source))),
      make("span", { class: "code", title: text ?? "" }, text?.trim()),
      bar(costOf(self) / costOf(lines[0].self), "hot"),
      whole(costOf(self)),
      whole(costOf(inclusive)),
    ];
  });
  return card(
    "hot-lines",
    "Hottest source lines",
    lines[0].self.blame === null
      ? "cycles, summed over the waves"
      : "idle cycles of the matrix pipe (modelled)",
    table(
      "",
      [
        ["Line", "where"],
        ["", "wide"],
        ["", "chart"],
        ["Own", "number"],
        ["With inlined", "number"],
      ],
      rows,
    ),
  );
}

/**
 * @param {WaveSession} session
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
 * @param {WaveSession} session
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
 * @param {WaveSession} session
 * @param {Typical} typical
 * @param {string} unit
 */
export function typicalCard(session, typical, unit) {
  const { span, phases, iteration, path_share, mean_off_path } = typical;
  const wave = session.trace.events.waves.find(({ name }) => name === typical.wave);
  const isEmbedded = wave !== undefined && wave.shown[0] <= span.start && span.end <= wave.shown[1];
  const show = () => {
    session.selectEvent(wave ? session.trace.laneOf(wave).eventNear(span.start) : null);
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
  if (mean_off_path >= 0.05) rows.push(["", "(other paths)", "", "", tenths(mean_off_path)]);
  const path = path_share < 0.995 ? `; ${whole(100 * path_share)}% take this path` : "";
  return card(
    "typical",
    `A typical ${unit}`,
    `${typical.wave}${iteration === null ? "" : `, number ${iteration}`}${path}`,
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
