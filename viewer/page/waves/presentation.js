// The view of one thread trace.

import { STATES } from "../data/lane.js";
import { summary } from "../summary/summary.js";
import { legendEntry } from "../timeline/toolbar.js";
import { CYCLES } from "../ui/clock.js";
import { choice, make } from "../ui/dom.js";
import { Session } from "../ui/session.js";
import { paintArrows } from "./arrows.js";
import { eventDetails, rangeBudget } from "./describe.js";
import { waveTable } from "./fields.js";
import { KINDS, showsInstructions } from "./paint-lane.js";
import { waveTree } from "./tree.js";

/** @import { Trace } from "../data/trace.js" */
/** @import { Presentation } from "../ui/presentation.js" */
/** @import { Navigation } from "../ui/session.js" */
/** @import { WaveSession } from "./describe.js" */

/**
 * @param {Trace} trace
 * @param {Navigation} navigation
 */
export function waveSession(trace, navigation) {
  const { report, loops } = trace.dispatch;
  return new Session(trace, CYCLES, navigation, { loop: report.focus?.loop_id ?? loops[0]?.id ?? -1 });
}

/**
 * @param {WaveSession} session
 * @returns {Presentation}
 */
export function wavePresentation(session) {
  const { trace } = session;
  const [warning] = trace.dispatch.report.coverage.warnings;
  const reason = warning ? `: ${warning.message}${warning.hint ? ` (${warning.hint})` : ""}` : "";
  return {
    name: "of-waves",
    summary: summary(session),
    tree: waveTree(session),
    words: {
      density: "Instruction density",
      axis: "Cycles, per shader engine",
      axisNote: "Each shader engine has its own zero.",
      noTracks: `There is no wave to draw${reason}.`,
      noCode: `There is no instruction to list${reason}.`,
    },
    controls: controls(session),
    level(frame) {
      if (showsInstructions(frame)) return "instructions";
      return frame.state.colouring === "causes" ? "causes" : "states";
    },
    legend: (level) => legend(trace, level),
    paintLinks: (context, frame) => paintArrows(context, frame, trace),
    table: waveTable(session),
    eventDetails: (event) => eventDetails(session, event),
    rangeDetails: (range) => rangeBudget(session, range),
    open: () => {},
  };
}

/** @param {WaveSession} session */
function controls(session) {
  const { loops } = session.trace.dispatch;
  /** @type {[string, string][]} */
  const colourings = [
    ["states", "state"],
    ["causes", "cause"],
  ];
  const colouring = choice("Colour by", colourings, (colouring) => session.set({ colouring }));
  const loop = choice(
    "Loop",
    loops.map(({ id, label }) => [String(id), label]),
    (id) => session.set({ loop: Number(id) }),
  );
  session.watch(["colouring", "loop"], () => {
    const isKnown = loops.some(({ id }) => id === session.state.loop);
    if (!isKnown) session.set({ loop: session.initial.loop });
    colouring.select.value = session.state.colouring;
    loop.select.value = String(session.state.loop);
  });
  return [colouring.element, loops.length > 0 && loop.element];
}

/**
 * The key to the colours at one level of detail.
 * @param {Trace} trace
 * @param {string} level
 */
function legend({ dispatch, events }, level) {
  const zoomIn = make("span", "hint", "zoom in for instructions");
  if (level === "states") {
    const states = STATES.filter(
      (state, at) => at > 0 && (state !== "switched-out" || events.states.kind.includes(at)),
    );
    return [...states.map((state) => legendEntry(`state-${state}`, state.replace("-", " "))), zoomIn];
  }
  const causes = dispatch.classes.filter(({ seen }) => seen).map(({ name }) => name);
  const entry = (/** @type {string} */ name) =>
    legendEntry(name, name === "unknown" ? "unresolved or switched out" : name);
  if (level === "causes") return [...causes.map(entry), zoomIn];
  const stalls = causes.filter((name) => name !== "work" && name !== "gap");
  return [
    ...KINDS.map(({ colour, label }) => legendEntry(colour, label)),
    make("span", "stalls", make("span", "hint", "Stalls:"), ...stalls.map(entry)),
    make("span", "hint", "⤶ from a wait to its load"),
  ];
}
