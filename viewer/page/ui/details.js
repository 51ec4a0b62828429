import { hull } from "../data/recording.js";
import { button, definitions, fill, make, table } from "./dom.js";
import { percent, shortened, tenths, whole } from "./format.js";

/** @import { SampleCounts } from "../data/report.js" */
/** @import { Facts, Presentation } from "./presentation.js" */
/** @import { Session } from "./session.js" */

/**
 * The selection and the range in full, whichever changed last on top, and the notes.
 * @param {Session} session
 * @param {Presentation} presentation
 * @param {HTMLElement} notes
 */
export function inspector(session, presentation, notes) {
  const [selection, range] = [make("section", "selection"), make("section", "range-budget")];
  const element = make("aside", "inspector", selection, range, notes);
  const raise = (/** @type {HTMLElement} */ section) => {
    if (element.firstChild !== section) element.prepend(section);
    element.scrollTo(0, 0);
  };
  session.watch(["event", "also", "row", "loop"], () => {
    const { event, row } = session.state;
    const parts = [
      ...(session.selected().length > 1 ? several(session) : []),
      ...(event === null ? [] : presentation.eventDetails(event)),
      ...(row === null ? [] : rowDetails(session, row)),
    ];
    const hint = make("p", "hint", "Click an event in the timeline, or an instruction, to see its details.");
    fill(selection, parts.length > 0 ? parts : [hint]);
    if (parts.length > 0) raise(selection);
  });
  session.watch(["range", "wave", "gpu", "within"], () => {
    fill(range, session.state.range ? presentation.rangeDetails(session.state.range) : []);
    if (session.state.range) raise(range);
  });
  return element;
}

/** @param {Session} session */
function several(session) {
  const { trace, clock } = session;
  const { time, duration } = trace.events;
  const events = session.selected().toSorted((a, b) => time[a] - time[b]);
  const [from, to] = hull(events.map((event) => [time[event], trace.events.end(event)]));
  const show = (/** @type {number} */ event) => {
    session.set({ also: events });
    session.jumpTo(event);
  };
  const rows = events.map((event) => [
    button("link code", () => show(event), shortened(trace.textOf(event), 60)),
    clock.length(duration[event]),
  ]);
  return [
    make("h4", {}, `${events.length} events are selected`),
    definitions([
      ["Together", clock.length(events.reduce((sum, event) => sum + duration[event], 0))],
      ["First start to last end", clock.length(to - from)],
    ]),
    table(
      "several",
      [
        ["Event", "wrapped"],
        ["Duration", "number"],
      ],
      rows,
    ),
  ];
}

/**
 * @param {Session} session
 * @param {number} index
 */
function rowDetails(session, index) {
  const { listing, selection } = session.trace;
  const row = listing.code[index];
  const frames = row.frames.map((line) =>
    button("link", () => session.set({ line }), listing.frameName(line)),
  );
  const traced = [
    make("h4", {}, selection ? `In ${selection}` : "In the whole trace"),
    definitions([
      ["Hits", whole(row.hits)],
      ["Cycles", whole(row.cycles) + (row.hits ? ` (${tenths(row.cycles / row.hits)} a hit)` : "")],
      ["Stalled", whole(row.stalled)],
      ["Pipe idle", row.blamed !== null && `${whole(row.blamed)} (modelled)`],
      ["Inlined", frames.length > 1 && make("div", "frames", ...frames)],
    ]),
    button({}, () => session.jumpToRow(index), "Show its longest execution"),
  ];
  return [
    session.state.event === null && make("h3", "code", row.text),
    ...(row.kernel === null ? traced : [definitions([["Kernel", shortened(row.kernel, 200)]])]),
    ...(row.samples
      ? [make("h4", {}, "PC samples, of all launches"), definitions(sampleFacts(row.samples))]
      : []),
  ];
}

/**
 * @param {SampleCounts} counts
 * @returns {Facts}
 */
export function sampleFacts({ total, issued, stall_reasons }) {
  const reasons = Object.entries(stall_reasons).sort(([, a], [, b]) => b - a);
  const share = (/** @type {number} */ count) => `${whole(count)} (${percent(count / total)})`;
  return [
    ["Samples", whole(total)],
    ["Issued", issued + reasons.length > 0 && share(issued)],
    ...reasons.map(([reason, count]) => /** @type {Facts[0]} */ ([reason, share(count)])),
  ];
}
