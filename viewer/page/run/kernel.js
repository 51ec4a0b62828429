// The summary's cards about one kernel: its verdict, its speed of light, its launches and its counters.

import { bar, card, findingList, lineName } from "../ui/cards.js";
import { roughly } from "../ui/clock.js";
import { button, cssColour, make, prose, styled, table } from "../ui/dom.js";
import { counted, metric, percent, tenths, whole } from "../ui/format.js";
import { svg } from "../ui/svg.js";
import { colourOf } from "./names.js";

/** @import { DispatchEntry } from "../data/types.js" */
/** @import { Part } from "./part.js" */
/** @import { Kernel } from "./report.js" */
/** @import { RunSession } from "./system-trace.js" */

const [WIDTH, HEIGHT, LEFT, FOOT] = [560, 150, 68, 18];
const MOST_COLUMNS = 240;
/** A launch that is this many times the median makes the scale logarithmic. */
const OUTLIER = 10;

/**
 * @param {RunSession} session
 * @param {Kernel} kernel
 * @param {DispatchEntry[]} entries the page's dispatches
 */
export function verdictCard(session, { name, diagnosis }, entries) {
  const { report, dispatches, trace_selection } = session.trace.run;
  const { bound, findings, samples, trace } = diagnosis;
  const waves = report.traces.flatMap(({ kernel, partner }, position) => {
    const dispatch = dispatches[position];
    if (dispatch === null || (partner?.kernel ?? kernel) !== name) return [];
    const text = `Open the waves of ${entries[dispatch].place}${partner ? "" : " (it has no partner in the timeline)"}`;
    return [button({}, () => session.openDispatch(dispatch), text)];
  });
  const dispatch = trace === null ? null : dispatches[trace];
  /** @type {(site: import("../data/report.js").Site, ...children: import("../ui/dom.js").Child[]) => HTMLElement} */
  const link = (site, ...children) =>
    dispatch === null
      ? make("span", {}, ...children)
      : button("link", () => session.openDispatch(dispatch, site.pc), ...children);
  return card(
    "kernel-verdict",
    "What limits it",
    `by all the evidence${findings.some(({ cycles }) => cycles > 0) ? "; cycles are those of a traced iteration or wave" : ""}`,
    make("p", "bound", ...prose(bound.summary)),
    trace !== null &&
      trace_selection &&
      make("p", "notice", `Of its thread trace, this covers only ${trace_selection}.`),
    bound.disagreement && make("p", "notice", ...prose(bound.disagreement)),
    findings.length > 0 && findingList(findings, link),
    findings.length === 0 && diagnosis.source && make("p", {}, `Look at ${lineName(diagnosis.source)}.`),
    samples && make("p", "hint", samples.summary),
    make("div", "actions", ...waves),
  );
}

/**
 * @param {RunSession} session
 * @param {number} index of the kernel
 */
export function speedOfLightCard({ trace: { run } }, index) {
  const { speed_of_light, metrics } = run.report.kernels[index];
  if (speed_of_light.length === 0) return null;
  const rows = speed_of_light.map(({ achieved, peak, share, at_least, lacks }, at) => {
    const [name, unit] = run.words[index].resources[at];
    const sign = at_least ? "≥ " : "";
    const rate =
      achieved === null
        ? ""
        : sign + metric(achieved, unit) + (peak === null ? "" : ` of ${metric(peak, unit)}`);
    return [
      name,
      share === null ? "" : bar(share, share >= 0.8 ? "hot" : "state-exec"),
      share === null ? "unknown" : sign + percent(share),
      make("span", {}, rate, lacks && make("small", {}, `${rate && "; "}lacks ${lacks}`)),
    ];
  });
  const others = [
    metrics.l2_hit_rate !== null && `L2 hits ${percent(metrics.l2_hit_rate)}.`,
    metrics.lds_conflict_share !== null &&
      `Bank conflicts take ${percent(metrics.lds_conflict_share)} of the LDS's busy cycles.`,
  ];
  return card(
    "speed-of-light",
    "Speed of light",
    metrics.launch_ns === null
      ? "of its mean counted launch"
      : `of its mean counted launch, of ${roughly(metrics.launch_ns)}`,
    table("", [["Resource"], ["", "chart"], ["Of peak", "number"], ["", "wrapped"]], rows),
    make("p", "hint", others.filter(Boolean).join(" ")),
  );
}

/**
 * Its launches in order of time. A column that stands for several shows the longest, and the shortest inside it.
 * @param {RunSession} session
 * @param {Kernel} kernel
 * @param {Part} part
 */
export function launchesCard(session, { name }, part) {
  const { trace, clock } = session;
  const { time, duration } = trace.events;
  const wanted = trace.pass.names.indexOf(name);
  /** @type {number[]} */
  const launches = [];
  trace.forEachEvent(session.state, (event) => {
    if (trace.events.name[event] === wanted && trace.siteOf(event).kind === "kernel" && part.holds(event))
      launches.push(event);
  });
  if (launches.length === 0) return null;
  launches.sort((a, b) => time[a] - time[b]);
  const lengths = Float64Array.from(launches, (event) => duration[event]).sort();
  const [median, peak] = [lengths[(lengths.length - 1) >> 1], lengths[lengths.length - 1]];
  const count = Math.min(MOST_COLUMNS, launches.length);
  const width = Math.min(40, (WIDTH - LEFT) / count);
  // A few launches at start-up may take a thousand times as long as the others.
  const floor = peak > OUTLIER * median ? Math.max(1, lengths[0] / 2) : 0;
  const scaled = (/** @type {number} */ length) => (floor ? Math.log(Math.max(1, length / floor)) : length);
  const y = (/** @type {number} */ length) =>
    HEIGHT - FOOT - ((HEIGHT - FOOT - 8) * scaled(length)) / (scaled(peak) || 1);
  const levels = y(median) - y(peak) > 14 && y(0) - y(median) > 14 ? [floor, median, peak] : [floor, peak];
  const axis = [
    "In order of time",
    floor && "on a log scale",
    count < launches.length && "of neighbours, the shortest and the longest",
  ];
  const columns = Array.from({ length: count }, (_, at) => {
    const edges = [at, at + 1].map((edge) => Math.floor((edge * launches.length) / count));
    const members = launches.slice(...edges).sort((a, b) => duration[b] - duration[a]);
    /** @type {(event: number, kind: string) => SVGElement} */
    const box = (event, kind) => {
      const height = Math.max(1, y(0) - y(duration[event]));
      return svg("rect", { class: kind, x: LEFT + at * width, y: y(0) - height, width: 0.8 * width, height });
    };
    const title = svg("title", {}, `${roughly(duration[members[0]])} at ${clock.moment(time[members[0]])}`);
    const column = svg("g", {}, title, box(members[0], "longest"), box(members[members.length - 1], ""));
    column.addEventListener("click", () => session.jumpTo(members[0]));
    return column;
  });
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "The duration of each launch" },
    ...levels.flatMap((length) => [
      svg("path", { class: "grid", d: `M${LEFT} ${y(length)}H${WIDTH}` }),
      svg("text", { x: LEFT - 5, y: y(length) + 4, "text-anchor": "end" }, roughly(length)),
    ]),
    styled(svg("g", { class: "columns" }, ...columns), { fill: cssColour(colourOf(name)) }),
    svg("text", { x: LEFT, y: HEIGHT - 3 }, axis.filter(Boolean).join("; ")),
  );
  return card(
    "launches",
    "Its launches",
    `${whole(launches.length)} ${part.wordsOfEvents}`,
    picture,
    make(
      "p",
      "hint",
      `Shortest ${roughly(lengths[0])}, median ${roughly(median)}, longest ${roughly(peak)}.`,
    ),
    button({}, () => part.list(name), "List its launches"),
  );
}

/**
 * @param {RunSession} session
 * @param {Kernel} kernel
 */
export function countersCard({ trace }, { counters, counted_launches, spm, launches }) {
  const rows = [
    ...Object.entries(counters).map(([name, sum]) => {
      const counted = counted_launches[name] ?? launches;
      return [name, tenths(sum / counted), whole(sum), whole(counted)];
    }),
    ...Object.entries(spm).map(([name, sum]) => [`${name} (SPM)`, "", whole(sum), ""]),
  ];
  if (rows.length === 0) return null;
  const listing = table(
    "",
    [
      ["Counter", "wrapped"],
      ["A launch", "number"],
      ["Sum", "number"],
      ["Launches", "number"],
    ],
    rows,
  );
  return card(
    "counters",
    "Its counters",
    `${counted(rows.length, "counter")} ${trace.whole}`,
    make("div", "scroller", listing),
  );
}
