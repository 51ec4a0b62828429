// The report of a whole run, as charts.

import { firstEvents } from "../events/query.js";
import { bar, card, findingList, lineName, notice, tile } from "../ui/cards.js";
import { roughly } from "../ui/clock.js";
import { sampleFacts } from "../ui/details.js";
import { button, choice, definitions, fill, make, table } from "../ui/dom.js";
import { compact, counted, distinct, percent, whole } from "../ui/format.js";
import { briefName, colourOf } from "./names.js";
import { countersCard, launchesCard, speedOfLightCard, verdictCard } from "./kernel.js";
import { Part } from "./part.js";
import { rooflineCard } from "./roofline.js";

/** @import { DispatchEntry } from "../data/types.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Total } from "./part.js" */
/** @import { RunSession } from "./system-trace.js" */

/** The rows of a ranking. The event table has all. */
const RANKED = 200;
const LONGEST_EVENTS = 10;
const NAME_LENGTH = 64;
const OFFERED_RANGES = 100;
const HOW_TO_SEE = "To see more, choose with --kernel, --rank or --gpu, or raise --max-events.";

/**
 * @param {RunSession} session
 * @param {DispatchEntry[]} dispatches
 */
export function runSummary(session, dispatches) {
  const { run, pass, selection } = session.trace;
  const [ranking, ofKernel, rest] = [make("div"), make("div", "of-kernel"), make("div", "cards")];
  const choose = (/** @type {number} */ kernel) => {
    session.set({ kernel });
    requestAnimationFrame(() => ofKernel.firstElementChild?.scrollIntoView({ block: "nearest" }));
  };
  let isStale = true;
  session.watch(["tab", "range", "gpu", "within", "kernel"], (changed) => {
    isStale ||= ["range", "gpu", "within", "kernel"].some((key) => changed.has(/** @type {"range"} */ (key)));
    if (session.state.tab !== "summary" || !isStale) return;
    isStale = false;
    const part = new Part(session);
    const chosen = run.report.kernels[session.state.kernel] ? session.state.kernel : 0;
    refill(ranking, [kernelsCard(session, part, chosen, choose)]);
    refill(ofKernel, kernelCards(session, part, chosen, choose, dispatches));
    fill(rest, [othersCard(session, part), longestCard(session, part), ...wholeRunCards(session)]);
  });
  const { findings, warnings } = run.report;
  return make(
    "div",
    "summary",
    selection &&
      make(
        "p",
        "notice covers",
        `The launches here are only those of ${selection}, and so is every figure of kernels and GPUs.`,
      ),
    ...warnings.map(notice),
    pass.left_out.length > 0 &&
      make(
        "p",
        "notice left-out",
        `The timeline lacks ${pass.left_out.join("; ")}. Figures "${session.trace.whole}" count them. ${HOW_TO_SEE}`,
      ),
    tiles(session),
    findings.length > 0 &&
      card(
        "findings",
        "Look above the kernels first",
        session.trace.whole,
        findingList(findings, (_, ...text) => make("span", {}, ...text)),
      ),
    partChoices(session),
    ranking,
    ofKernel,
    rest,
  );
}

/**
 * Replaces cards, and keeps their scroll and the focus on what is chosen.
 * @param {HTMLElement} element
 * @param {Child[]} children
 */
function refill(element, children) {
  const hadFocus = element.contains(document.activeElement);
  const top = element.querySelector(".scroller")?.scrollTop ?? 0;
  fill(element, children).querySelector(".scroller")?.scrollTo(0, top);
  const chosen = /** @type {HTMLElement | null} */ (element.querySelector("[aria-current], .chosen"));
  if (hadFocus) chosen?.focus({ preventScroll: true });
}

/** @param {RunSession} session */
function tiles({ trace }) {
  const { kernels, gpus, processes, passes, undisturbed, omitted } = trace.run.report;
  const launches = gpus.reduce((sum, gpu) => sum + gpu.launches, 0);
  const [busy, span] = /** @type {const} */ (["busy_ns", "span_ns"]).map((key) =>
    gpus.reduce((sum, gpu) => sum + gpu[key], 0),
  );
  const repeats = passes > 1 ? `${passes} passes` : `${processes} process${processes === 1 ? "" : "es"}`;
  const [heaviest] = kernels;
  return make(
    "div",
    "tiles",
    trace.events.count > 0 &&
      tile("Timeline", roughly(trace.pass.span[1]), `${counted(trace.events.count, "event")}; ${repeats}`),
    span > 0 &&
      tile(
        gpus.length > 1 ? `${gpus.length} GPUs busy` : "GPU busy",
        percent(busy / span),
        `from the first launch to the last${undisturbed ? "" : ", slowed by the profiling"}`,
      ),
    launches > 0 &&
      tile("Launches", whole(launches), `of ${counted(kernels.length + (omitted.kernels ?? 0), "kernel")}`),
    typeof heaviest?.share === "number" &&
      tile("Heaviest kernel", percent(heaviest.share), briefName(heaviest.name)),
  );
}

/** @param {RunSession} session */
function partChoices(session) {
  const { devices, sites, names, nodes } = session.trace.pass;
  const { site, name, duration } = session.trace.events;
  /** @type {Map<number, number>} */
  const ranges = new Map();
  if (sites.some(({ kind }) => kind === "range"))
    site.forEach(
      (at, event) =>
        sites[at].kind === "range" &&
        ranges.set(name[event], (ranges.get(name[event]) ?? 0) + duration[event]),
    );
  const texts = [...ranges]
    .filter(([, time]) => time > 0)
    .sort(([, a], [, b]) => b - a)
    .slice(0, OFFERED_RANGES)
    .map(([at]) => names[at]);
  /** @type {[string, string][]} */
  const gpus = devices.flatMap(({ name, node }, index) =>
    sites.some(({ kind, device }) => kind === "kernel" && device === index)
      ? [[String(index), nodes.length > 1 ? `${name}, ${nodes[node].label}` : name]]
      : [],
  );
  const gpu = choice("GPU", [["", "all"], ...gpus], (gpu) => session.set({ gpu }));
  const labelled = distinct(texts, NAME_LENGTH).map(
    (label, at) => /** @type {[string, string]} */ ([texts[at], label]),
  );
  const within = choice("ROCTx range", [["", "all"], ...labelled], (within) => session.set({ within }));
  session.watch(["gpu", "within"], () => {
    gpu.select.value = session.state.gpu;
    within.select.value = session.state.within;
  });
  if (gpus.length < 2 && texts.length === 0) return null;
  return make("div", "actions", gpus.length > 1 && gpu.element, texts.length > 0 && within.element);
}

/**
 * Names with their times, as chart and table.
 * @param {Total[]} all
 * @param {(total: Total, label: string) => Child} link
 * @param {{headings: [Child, string?][], cells: (total: Total) => Child[]}} more
 */
function totalsTable(all, link, more) {
  const totals = all.slice(0, RANKED);
  const labels = distinct(
    totals.map(({ name }) => name),
    NAME_LENGTH,
    briefName,
  );
  const time = (/** @type {number | null} */ length) => (length === null ? "unknown" : roughly(length));
  const rows = totals.map((total, at) => [
    link(total, labels[at]),
    bar((total.total_ns ?? 0) / (totals[0].total_ns ?? 1), colourOf(total.name)),
    time(total.total_ns),
    whole(total.count),
    time(total.mean_ns),
    ...more.cells(total),
  ]);
  /** @type {[Child, string?][]} */
  const headings = [
    ["Name", "wrapped"],
    ["", "chart"],
    ["Total", "number"],
    ["Count", "number"],
    ["Mean", "number"],
  ];
  return [
    make("div", "scroller", table("", [...headings, ...more.headings], rows)),
    all.length > RANKED && make("p", "hint", `The first ${RANKED}. Group the events by name for all.`),
  ];
}

/**
 * @param {RunSession} session
 * @param {Part} part
 * @param {number} chosen
 * @param {(index: number) => void} choose
 */
function kernelsCard(session, part, chosen, choose) {
  const { report, words } = session.trace.run;
  if (report.kernels.length === 0) return null;
  const indices = new Map(report.kernels.map(({ name }, index) => [name, index]));
  const hasVerdicts = report.kernels.some(
    ({ diagnosis }) => diagnosis.bound.kind !== "unknown" || diagnosis.source,
  );
  /** @type {(total: Total, label: string) => Child} */
  const link = ({ name }, label) => {
    const index = indices.get(name);
    const attributes = { class: "link", title: name, "aria-current": index === chosen };
    return button(attributes, () => (index === undefined ? part.list(name) : choose(index)), label);
  };
  /** @type {(total: Total) => Child[]} */
  const cells = ({ name, share, min_ns, max_ns }) => {
    const index = indices.get(name) ?? -1;
    const diagnosis = report.kernels[index]?.diagnosis;
    const disputed = diagnosis?.bound.disagreement ? " (disputed)" : "";
    const verdict = [
      (words[index]?.bound ?? "unknown") + disputed,
      words[index]?.finding,
      lineName(diagnosis?.source ?? null),
    ];
    const extremes = [min_ns, max_ns].map((length) => (length === null ? "" : roughly(length)));
    return [share === null ? "" : percent(share), ...(hasVerdicts ? verdict : extremes)];
  };
  /** @type {[Child, string?][]} */
  const headings = hasVerdicts
    ? [
        ["Bound", "words"],
        ["First finding", "words"],
        ["At", "words"],
      ]
    : [
        ["Shortest", "number"],
        ["Longest", "number"],
      ];
  const serialised = report.kernels.some((kernel) => kernel.serialised)
    ? "; timed beside counters, one kernel at a time"
    : "";
  const listing = totalsTable(part.kernels(), link, {
    headings: [["Share", "number"], ...headings],
    cells,
  });
  return card(
    "top-kernels",
    "Top kernels",
    `${part.words}${serialised}; the one in bold is explained below`,
    ...listing,
  );
}

/**
 * @param {RunSession} session
 * @param {Part} part
 * @param {number} chosen
 * @param {(index: number) => void} choose
 * @param {DispatchEntry[]} dispatches
 */
function kernelCards(session, part, chosen, choose, dispatches) {
  const { kernels } = session.trace.run.report;
  const kernel = kernels[chosen];
  if (!kernel) return [];
  return [
    make("h2", "code long", kernel.name),
    make(
      "div",
      "cards",
      verdictCard(session, kernel, dispatches),
      make("div", "column", rooflineCard(kernels, chosen, choose), speedOfLightCard(session, chosen)),
      launchesCard(session, kernel, part),
      countersCard(session, kernel),
    ),
  ];
}

/**
 * @param {RunSession} session
 * @param {Part} part
 */
function othersCard(session, part) {
  const totals = part.others();
  if (totals.length === 0) return null;
  /** @type {(total: Total, label: string) => Child} */
  const link = ({ name }, label) => button({ class: "link", title: name }, () => part.list(name), label);
  const listing = totalsTable(totals, link, { headings: [], cells: () => [] });
  return card(
    "top-events",
    "Top calls, ranges and copies",
    `${part.words}; each with what is inside it`,
    ...listing,
  );
}

/**
 * @param {RunSession} session
 * @param {Part} part
 */
function longestCard(session, part) {
  const { trace } = session;
  const { time, duration } = trace.events;
  const order = {
    field: { value: (/** @type {number} */ event) => duration[event] },
    descending: true,
    limit: LONGEST_EVENTS,
  };
  const { events } = firstEvents(session, part.holds, order);
  if (events.length === 0) return null;
  const names = events.map((event) => trace.textOf(event));
  const rows = distinct(names, NAME_LENGTH, briefName).map((label, at) => [
    button({ class: "link", title: names[at] }, () => session.jumpTo(events[at]), label),
    bar(duration[events[at]] / duration[events[0]], colourOf(names[at])),
    roughly(duration[events[at]]),
    roughly(time[events[at]]),
  ]);
  const listing = table(
    "",
    [
      ["Event", "wrapped"],
      ["", "chart"],
      ["Duration", "number"],
      ["At", "number"],
    ],
    rows,
  );
  return card("longest", "Longest events", part.wordsOfEvents, listing);
}

/**
 * The GPUs, their counters and the samples, which no choice narrows.
 * @param {RunSession} session
 */
function wholeRunCards(session) {
  const { gpus, device_counters, samples } = session.trace.run.report;
  const gpuRows = gpus.map(({ host, pid, gpu, name, gfx_target, launches, busy_ns, busy_share }) => [
    [`GPU ${gpu}`, name ?? gfx_target, host, gpus.length > 1 && pid && `pid ${pid}`]
      .filter(Boolean)
      .join(", "),
    bar(busy_share ?? 0, "state-exec"),
    busy_share === null ? "unknown" : percent(busy_share),
    roughly(busy_ns),
    whole(launches),
  ]);
  const counterRows = device_counters.map(({ gpu, name, readings, total, max }) => [
    gpu === null ? name : `${name}, GPU ${gpu}`,
    whole(readings),
    compact(total / readings, 1),
    compact(max),
  ]);
  /** @type {(first: string, names: string[]) => [Child, string?][]} */
  const headings = (first, names) => [
    [first, "wrapped"],
    ...names.map((name) => /** @type {[string, string]} */ ([name, name ? "number" : "chart"])),
  ];
  return [
    gpus.length > 0 &&
      card(
        "gpus",
        "GPUs",
        `${session.trace.whole}, from each one's first launch to its last`,
        make("div", "scroller", table("", headings("", ["", "Busy", "Time", "Launches"]), gpuRows)),
      ),
    counterRows.length > 0 &&
      card(
        "device-counters",
        "Counters of devices",
        session.trace.whole,
        make(
          "div",
          "scroller",
          table("", headings("Counter", ["Readings", "Mean", "Greatest"]), counterRows),
        ),
      ),
    samples.total > 0 &&
      card(
        "samples",
        "PC samples",
        session.trace.whole,
        definitions(sampleFacts(samples)),
        button({}, () => session.openTab("code"), "Show them in the source and the ISA"),
      ),
  ];
}
