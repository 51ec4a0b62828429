import { paintLane } from "./paint-lane.js";

/** @import { Series } from "../data/series.js" */
/** @import { Spans } from "../data/spans.js" */
/** @import { Trace } from "../data/trace.js" */
/** @import { State } from "../ui/session.js" */
/** @import { Palette } from "./palette.js" */
/** @import { Raster, Scale } from "./surface.js" */
/** @import { TreeRow } from "./tree.js" */

/**
 * What one drawing of the tracks works with.
 * @typedef {object} Frame
 * @property {Trace} trace
 * @property {State} state
 * @property {Scale} scale
 * @property {Palette} palette
 * @property {Raster} raster
 * @property {TreeRow[]} rows those in sight, with tops relative to the canvas
 * @property {boolean} showsInstructions rather than states
 * @property {boolean[] | null} matches for each row of the listing, whether the search finds it
 * @property {{text: string, left: number, right: number, y: number, onColour: boolean}[]} captions
 * @property {{event: number, top: number}[]} waits those in sight that have a load
 */

/** The coarsest scale at which single instructions are drawn. */
export const INSTRUCTION_CYCLES_PER_PIXEL = 8;

/**
 * Paints the rows' boxes, and gathers the captions and waits that go on top.
 * @param {Frame} frame
 */
export function paintRows(frame) {
  const { raster, palette, scale } = frame;
  for (const { lane, pipe, series, top, height } of frame.rows) {
    if (lane) paintLane(frame, lane, top);
    else if (series) paintSeries(frame, series, top + 3, top + height - 2);
    else raster.box(0, scale.width, top, top + height, palette.pixel("band"));
    if (pipe) paintPipe(frame, pipe.busy, top + 4, top + height - 4);
  }
}

/**
 * @param {Frame} frame
 * @param {Spans} busy
 * @param {number} top
 * @param {number} bottom
 */
function paintPipe({ raster, scale, palette }, busy, top, bottom) {
  const colour = palette.pixel("matrix");
  busy.sweep(...scale.view, scale.width, (x, [cycles]) => {
    raster.box(
      x,
      x + 1,
      bottom - Math.ceil(((bottom - top) * cycles) / scale.cyclesPerPixel - 0.01),
      bottom,
      colour,
    );
  });
}

/**
 * @param {Frame} frame
 * @param {Series} series
 * @param {number} top
 * @param {number} bottom
 */
function paintSeries({ raster, scale, palette }, series, top, bottom) {
  const [area, line] = [palette.pixel("track-area"), palette.pixel("track-line")];
  series.sweep(scale.view, scale.width, (x, peak) => {
    const y = bottom - 1 - Math.round(((bottom - top - 1) * peak) / Math.max(1, series.peak));
    raster.box(x, x + 1, y, bottom, area);
    raster.box(x, x + 1, y, y + 1, peak > 0 ? line : area);
  });
}
