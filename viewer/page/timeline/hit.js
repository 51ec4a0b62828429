import { STATES } from "../data/lane.js";
import { describeEvent, describeLoad } from "../ui/describe.js";
import { counted, interval, whole } from "../ui/format.js";
import { LANE } from "./paint-lane.js";

/** @import { Lane } from "../data/lane.js" */
/** @import { Interval } from "../data/types.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Session } from "../ui/session.js" */
/** @import { Point } from "./drag.js" */
/** @import { Frame } from "./paint.js" */

/**
 * What lies under the pointer.
 * @typedef {{title: string, facts: [string, Child][], event?: number, iteration?: Interval}} Hit
 */

/**
 * @param {Session} session
 * @param {Frame} frame
 * @param {Point} point
 * @returns {Hit | null}
 */
export function hitAt(session, frame, { x, y }) {
  const row = frame.rows.find(({ top, height }) => y >= top && y < top + height);
  const time = frame.scale.time(x);
  if (row?.series) {
    return {
      title: row.label,
      facts: [
        ["Cycle", whole(time)],
        ["Value", whole(row.series.at(time))],
      ],
    };
  }
  if (row?.pipe && time >= row.pipe.window[0] && time < row.pipe.window[1]) {
    const busy = row.pipe.busy.at(time);
    const facts = busy ? spanFacts([busy.start, busy.end]) : [];
    return { title: `Matrix pipe ${busy ? "busy" : "idle"} (modelled)`, facts };
  }
  if (!row?.lane) return null;
  if (y - row.top < LANE.body) return iterationHit(session, row.lane, time);
  return waveHit(session, frame, row.lane, time);
}

/**
 * @param {Interval} span
 * @returns {[string, Child][]}
 */
function spanFacts(span) {
  return [
    ["Cycles", interval(span)],
    ["Duration", counted(span[1] - span[0], "cycle")],
  ];
}

/**
 * @param {Session} session
 * @param {Lane} lane
 * @param {number} time
 * @returns {Hit | null}
 */
function iterationHit({ trace, state }, lane, time) {
  const index = lane.iterationAt(state.loop, time);
  if (index === null) return null;
  const { start, length, number, full } = trace.events.iterations;
  /** @type {Interval} */
  const iteration = [start[index], start[index] + length[index]];
  return {
    title: `Iteration ${number[index]}${full[index] ? "" : " (not in the statistics)"}`,
    facts: [
      ["Loop", trace.loopLabel(state.loop)],
      ...spanFacts(iteration),
      ["Click", "selects it as the range"],
    ],
    iteration,
  };
}

/**
 * @param {Session} session
 * @param {Frame} frame
 * @param {Lane} lane
 * @param {number} time
 * @returns {Hit | null}
 */
function waveHit(session, frame, lane, time) {
  const { trace, state } = session;
  const wave = lane.wavesIn([time, time]).find(({ begin }) => begin <= time);
  if (!wave) return null;
  const event = lane.eventAt(time, 2 * frame.scale.cyclesPerPixel);
  if (event === null) {
    const count = `${whole(wave.instructions)}${wave.embedded < wave.instructions ? `, ${whole(wave.embedded)} embedded` : ""}`;
    return { title: wave.name, facts: [...spanFacts([wave.begin, wave.end]), ["Instructions", count]] };
  }
  const facts = describeEvent(session, event);
  const span = frame.showsInstructions || state.colouring === "causes" ? null : lane.spans("states").at(time);
  if (span) facts.push(["State", STATES[span.kind]]);
  const load = event - trace.events.culprit[event];
  if (load !== event)
    facts.push(["Waits for", trace.textOf(load)], ["Latency", describeLoad(session, event)]);
  return { title: trace.textOf(event), facts, event };
}
