/** @import { Interval } from "../data/types.js" */
/** @import { Frame } from "./track.js" */

/**
 * Marks a stretch of a track whose events the page does not hold.
 * @param {Frame} frame
 * @param {Interval} interval
 * @param {Interval} band its top and bottom
 */
export function paintLeftOut({ raster, scale, palette, captions }, interval, [top, bottom]) {
  const [left, right] = interval.map((time) => scale.x(time));
  raster.box(left, Math.max(left + 1, right - 1), top, bottom, palette.pixel("band"));
  if (right - left > 90) captions.push({ text: "not embedded", left, right, y: top + 8, onColour: false });
}
