// An arrow leads from the end of each wait back to the issue of its load.

/** @import { Trace } from "../data/trace.js" */
/** @import { Frame } from "../timeline/track.js" */

/** More arrows than this hide what lies under them, so then the longest stalls get theirs. */
const MOST_ARROWS = 250;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 * @param {Trace} trace
 */
export function paintArrows(context, frame, trace) {
  const { stalled } = trace.events;
  const waits = frame.linked.sort((a, b) => stalled[b.event] - stalled[a.event]).slice(0, MOST_ARROWS);
  context.strokeStyle = context.fillStyle = frame.palette.css("arrow");
  context.lineWidth = 1;
  for (const { event, bottom } of waits) {
    context.globalAlpha = stalled[event] > 0 ? 0.8 : 0.22;
    paintArrow(context, frame, trace, event, bottom);
  }
  context.globalAlpha = 1;
  context.lineWidth = 2;
  const { event } = frame.state;
  const band = event === null ? null : frame.locate(event)?.band;
  if (event !== null && band) paintArrow(context, frame, trace, event, band[1]);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 * @param {Trace} trace
 * @param {number} wait
 * @param {number} y the bottom of the lane's body
 */
function paintArrow(context, { scale }, trace, wait, y) {
  const [{ events }, load] = [trace, trace.linkOf(wait)];
  if (load === null) return;
  const from = scale.x(events.end(wait)) - 1.5;
  const to = scale.x(events.time[load] + events.stall[load] + 0.5) + 0.5;
  const bend = Math.min(5, Math.abs(from - to) / 2);
  context.beginPath();
  context.moveTo(from, y);
  context.quadraticCurveTo(from, y + 4.5, from - bend, y + 4.5);
  context.lineTo(to + bend, y + 4.5);
  context.quadraticCurveTo(to, y + 4.5, to, y + 2);
  context.stroke();
  context.beginPath();
  context.moveTo(to, y - 1);
  context.lineTo(to - 3, y + 4);
  context.lineTo(to + 3, y + 4);
  context.fill();
}
