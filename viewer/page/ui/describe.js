// What hovering and the details pane say of an instruction.

import { make, swatch } from "./dom.js";
import { counted, whole } from "./format.js";

/** @import { Child } from "./dom.js" */
/** @import { Session } from "./session.js" */

/**
 * @param {Session} session
 * @param {number} event
 * @returns {[string, Child][]}
 */
export function describeEvent({ trace, state }, event) {
  const { events, dispatch } = trace;
  const row = trace.rowOf(event);
  const cause = dispatch.classes[events.cause[event]];
  const iteration = trace.iterationOf(event, state.loop);
  const stalled = make("span", {}, swatch(cause.name), `${whole(events.stalled[event])}: ${cause.label}`);
  return [
    ["Address", row?.pc],
    ["Source", trace.placeOf(row)],
    ["Wave", events.waveOf(event).name],
    ["Iteration", iteration !== null && String(events.iterations.number[iteration])],
    ["Start", whole(events.time[event])],
    ["Duration", counted(events.duration[event], "cycle")],
    ["Stalled", events.stalled[event] > 0 && stalled],
  ];
}

/**
 * How long before the end of a wait its load was issued.
 * @param {Session} session
 * @param {number} wait
 */
export function describeLoad({ trace: { events } }, wait) {
  const load = wait - events.culprit[wait];
  const latency = counted(events.end(wait) - events.time[load] - events.stall[load], "cycle");
  return events.stalled[wait] > 0 ? latency : `at most ${latency}`;
}
