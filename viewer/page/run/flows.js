// What is drawn over a run's tracks: arrows from calls to their work, and a flag on each traced launch.

import { isOnHost } from "./system-trace.js";

/** @import { Frame } from "../timeline/track.js" */
/** @import { RunSession } from "./system-trace.js" */

/** More arrows than this hide what lies under them. */
const MOST_FLOWS = 150;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 * @param {RunSession} session
 */
export function paintFlows(context, frame, session) {
  const { trace } = session;
  context.strokeStyle = context.fillStyle = frame.palette.css("arrow");
  context.lineWidth = 1;
  context.globalAlpha = 0.45;
  if (frame.state.flows === "all") {
    const inSight = [...new Set(frame.linked.map(({ event }) => event))].filter(
      (event) => trace.calls[event] >= 0,
    );
    const longest = inSight.sort((a, b) => trace.events.duration[b] - trace.events.duration[a]);
    for (const work of longest.slice(0, MOST_FLOWS)) paintFlow(context, frame, session, work);
  }
  context.lineWidth = 1.5;
  context.globalAlpha = 1;
  const selected = session
    .selected()
    .flatMap((event) => (isOnHost(trace.siteOf(event)) ? trace.workOf(event) : event));
  for (const work of selected.slice(0, MOST_FLOWS)) paintFlow(context, frame, session, work);
  for (const event of trace.traced.keys()) paintFlag(context, frame, session, event);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 * @param {RunSession} session
 * @param {number} work
 */
function paintFlow(context, { scale, locate }, { trace }, work) {
  const call = trace.calls[work];
  const [from, to] = [call < 0 ? null : locate(call), locate(work)];
  if (!from || !to) return;
  const [x0, x1] = [call, work].map((event) => scale.x(trace.events.time[event]));
  const [y0, y1] = [from, to].map(({ band }) => (band[0] + band[1]) / 2);
  const bend = Math.max(20, Math.min(80, Math.abs(x1 - x0) / 2));
  context.beginPath();
  context.moveTo(x0, y0);
  context.bezierCurveTo(x0 + bend, y0, x1 - bend - 6, y1, x1 - 6, y1);
  context.stroke();
  context.beginPath();
  context.moveTo(x1, y1);
  context.lineTo(x1 - 7, y1 - 3.5);
  context.lineTo(x1 - 7, y1 + 3.5);
  context.fill();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 * @param {RunSession} session
 * @param {number} event
 */
function paintFlag(context, { scale, rows, palette }, { trace }, event) {
  const x = scale.x(trace.events.time[event]);
  context.fillStyle = palette.css("text");
  context.strokeStyle = palette.css("surface");
  for (const row of rows) {
    if (!row.track?.events?.holds(event)) continue;
    const [top] = row.track.events.band(event, row);
    context.beginPath();
    context.moveTo(x - 6, top - 3);
    context.lineTo(x + 6, top - 3);
    context.lineTo(x, top + 7);
    context.closePath();
    context.stroke();
    context.fill();
  }
}
