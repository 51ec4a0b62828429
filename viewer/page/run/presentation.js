// The view of one pass of a run.

import { busyShare } from "../timeline/busy-track.js";
import { fromTo } from "../ui/clock.js";
import { button, choice, definitions, make, table } from "../ui/dom.js";
import { distinct, whole } from "../ui/format.js";
import { briefName } from "./names.js";
import { eventDetails } from "./describe.js";
import { runTable } from "./fields.js";
import { paintFlows } from "./flows.js";
import { Part } from "./part.js";
import { runSummary } from "./summary.js";
import { isOnHost } from "./system-trace.js";
import { deviceUse, runTree } from "./tree.js";

/** @import { DispatchEntry, Interval } from "../data/types.js" */
/** @import { Presentation } from "../ui/presentation.js" */
/** @import { RunSession } from "./system-trace.js" */

const KERNELS_OF_A_RANGE = 8;

/**
 * @param {RunSession} session
 * @param {DispatchEntry[]} dispatches those of the page
 * @returns {Presentation}
 */
export function runPresentation(session, dispatches) {
  const { trace } = session;
  const uses = trace.pass.devices.map((_, device) => deviceUse(trace, device));
  /** @type {[string, string][]} */
  const options = [
    ["", "the selection"],
    ["all", "all in view"],
  ];
  const flows = choice("Flows of", options, (flows) => session.set({ flows }));
  session.watch(["flows"], () => (flows.select.value = session.state.flows));
  const hint = (/** @type {string} */ text) => make("span", "hint", text);
  return {
    name: "of-run",
    summary: runSummary(session, dispatches),
    tree: runTree(session, uses),
    words: {
      density: "Event density",
      axis:
        (trace.pass.is_in_ticks ? "Ticks of the GPU's clock" : "Time") +
        (trace.pass.nodes.length > 1 ? ", per node" : ""),
      axisNote: "Each node counts from its first event.",
      noTracks: "These records have no times to draw. A run with --kernel-trace or --sys-trace has.",
      noCode: `This run has no PC samples${dispatches.length > 0 ? "; its traced launches have their code with their waves" : ""}.`,
    },
    controls: [trace.pass.sites.some(isOnHost) && flows.element],
    level: () => "events",
    legend: () => [
      hint("A colour goes with a name; a pixel is pale where its track is partly idle."),
      trace.traced.size > 0 && hint("▼ has a thread trace: a click opens its waves."),
      trace.lacks && hint(`${trace.lacks}.`),
    ],
    paintLinks: (context, frame) => paintFlows(context, frame, session),
    table: runTable(session),
    eventDetails: (event) => eventDetails(session, event),
    rangeDetails: (range) => rangeDetails(session, range, uses),
    open(event) {
      const dispatch = trace.traced.get(event);
      if (dispatch !== undefined) session.openDispatch(dispatch);
    },
  };
}

/**
 * @param {RunSession} session
 * @param {Interval} range
 * @param {ReturnType<typeof deviceUse>[]} uses
 */
function rangeDetails(session, range, uses) {
  const { trace, clock } = session;
  const part = new Part(session);
  const kernels = part.kernels().slice(0, KERNELS_OF_A_RANGE);
  const labels = distinct(
    kernels.map(({ name }) => name),
    40,
    briefName,
  );
  const rows = kernels.map(({ name, count, total_ns }, at) => [
    button({ class: "link", title: name }, () => part.list(name), labels[at]),
    whole(count),
    clock.length(total_ns ?? 0),
  ]);
  return [
    make("h4", {}, `Range ${fromTo(clock, range)}: ${clock.length(range[1] - range[0])}`),
    definitions(
      uses.map((use, device) => [`${trace.pass.devices[device].name} busy`, use && busyShare(use, range)]),
    ),
    rows.length > 0 &&
      table(
        "",
        [
          ["Top kernels", "wrapped"],
          ["Count", "number"],
          ["Total", "number"],
        ],
        rows,
      ),
    make("p", "hint", `${rows.length > 0 ? "Launches" : "There is no launch"} ${part.words}.`),
  ];
}
