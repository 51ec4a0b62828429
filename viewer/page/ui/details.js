import { describeEvent, describeLoad } from "./describe.js";
import { button, definitions, fill, make, swatch, table } from "./dom.js";
import { counted, interval, percent, tenths, whole } from "./format.js";

/** @import { Interval } from "../data/types.js" */
/** @import { Session } from "./session.js" */

/**
 * The selected instruction and the selected range, in full.
 * @param {Session} session
 */
export function detailsPane(session) {
  const [selection, range] = [make("section", "selection"), make("section", "range-budget")];
  session.watch(["event", "row", "loop"], () => {
    const { event, row } = session.state;
    const hint = make("p", "hint", "Click an instruction in the timeline or the code to see its details.");
    const parts = [
      event === null ? [] : eventDetails(session, event),
      row === null ? [] : rowDetails(session, row),
    ];
    fill(selection, event === null && row === null ? [hint] : parts.flat());
    selection.parentElement?.scrollTo(0, 0);
  });
  session.watch(["range"], () =>
    fill(range, session.state.range ? rangeBudget(session, session.state.range) : []),
  );
  return [selection, range];
}

/**
 * @param {Session} session
 * @param {number} event
 */
function eventDetails(session, event) {
  const { trace } = session;
  const pairs = describeEvent(session, event);
  const load = event - trace.events.culprit[event];
  if (load !== event) {
    pairs.push(["Waits for", button("link code", () => session.jumpTo(load), trace.textOf(load))]);
    pairs.push(["Latency", describeLoad(session, event)]);
  }
  return [make("h3", "code", trace.textOf(event)), definitions(pairs)];
}

/**
 * @param {Session} session
 * @param {number} index
 */
function rowDetails(session, index) {
  const { trace } = session;
  const row = trace.dispatch.code[index];
  const frames = row.frames.map((line) => button("link", () => session.set({ line }), trace.frameName(line)));
  return [
    session.state.event === null && make("h3", "code", row.text),
    make("h4", {}, "In the whole trace"),
    definitions([
      ["Hits", whole(row.hits)],
      ["Cycles", `${whole(row.cycles)} (${tenths(row.cycles / row.hits)} a hit)`],
      ["Stalled", whole(row.stalled)],
      ["Pipe idle", row.blamed !== null && `${whole(row.blamed)} (modelled)`],
      ["Inlined", frames.length > 1 && make("div", "frames", ...frames)],
    ]),
    button({}, () => session.jumpToRow(index), "Show its longest execution"),
  ];
}

/**
 * The cycles of the embedded waves in a range, by cause.
 * @param {Session} session
 * @param {Interval} range
 */
export function rangeBudget({ trace }, range) {
  const byLane = [...trace.lanes.values()].map((lane) => lane.spans("causes").within(range));
  const parts = trace.dispatch.classes
    .map((entry, at) => ({ ...entry, cycles: byLane.reduce((sum, cycles) => sum + cycles[at], 0) }))
    .filter((part) => part.cycles > 0)
    .sort((a, b) => b.cycles - a.cycles);
  const total = parts.reduce((sum, part) => sum + part.cycles, 0);
  const rows = parts.map(({ name, label, cycles }) => [
    make("span", {}, swatch(name), label),
    whole(cycles),
    percent(cycles / total),
  ]);
  return [
    make("h4", {}, `Range ${interval(range)}: ${counted(range[1] - range[0], "cycle")}`),
    table("", [["What the waves did"], ["Cycles", "number"], ["Share", "number"]], rows),
  ];
}
