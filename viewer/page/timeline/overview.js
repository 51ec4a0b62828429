import { onDrag } from "./drag.js";
import { paintRange } from "./overlay.js";
import { Raster, Scale, Surface } from "./surface.js";

/** @import { Interval } from "../data/types.js" */
/** @import { Session } from "../ui/session.js" */
/** @import { Palette } from "./palette.js" */
/** @import { TreeRow } from "./track.js" */

const HISTOGRAM = 22;
const MINIMAP = 36;
const BAR_WIDTH = 3;

/** The whole recording: how densely events start, and below that all rows in small. Both can be dragged. */
export class Overview {
  surface = new Surface({ class: "overview", title: "Drag to move the view, or drag its edges to zoom" });
  #raster = new Raster();
  #isStale = true;
  #contentHeight = 1;
  #heightInSight = 1;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    onDrag(this.surface.canvas, (from) => {
      const scale = new Scale(session.trace.bounds, this.surface.width);
      const { view } = session.state;
      const [left, right] = view.map((edge) => scale.x(edge));
      const held = right - left < 16 ? -1 : [left, right].findIndex((x) => Math.abs(x - from.x) < 5);
      const grip = from.x > left && from.x < right ? scale.time(from.x) - view[0] : (view[1] - view[0]) / 2;
      const move = (/** @type {import("./drag.js").Point} */ to) => {
        const time = scale.time(to.x);
        if (held >= 0) return session.show([Math.min(time, view[1 - held]), Math.max(time, view[1 - held])]);
        session.show([time - grip, time - grip + view[1] - view[0]]);
        if (from.y < HISTOGRAM) return;
        session.scrollTo(((to.y - HISTOGRAM) / MINIMAP) * this.#contentHeight - this.#heightInSight / 2);
      };
      return { move, click: () => move(from) };
    });
  }

  /** Makes the next drawing paint the picture again, not only the window on it. */
  invalidate() {
    this.#isStale = true;
  }

  /**
   * @param {number} width
   * @param {Palette} palette
   * @param {{rows: TreeRow[], height: number}} layout
   * @param {Interval} inSight the top and bottom of the rows in sight
   */
  draw(width, palette, layout, inSight) {
    const { state, trace } = this.session;
    const scale = new Scale(trace.bounds, width);
    this.#contentHeight = Math.max(1, layout.height);
    this.#heightInSight = inSight[1] - inSight[0];
    if (this.#isStale || width !== this.surface.width) {
      this.#raster.begin(width, HISTOGRAM + MINIMAP, palette.background);
      this.#paintHistogram(scale, palette);
      this.#paintMinimap(scale, palette, layout.rows);
      this.#raster.finish();
      this.#isStale = false;
    }
    const context = this.surface.begin(width, HISTOGRAM + MINIMAP);
    context.drawImage(this.#raster.canvas, 0, 0);
    paintRange(context, { state, scale, palette }, HISTOGRAM + MINIMAP);

    const left = Math.min(width - 3, scale.x(state.view[0]));
    const across = Math.max(3, scale.x(state.view[1]) - left);
    const [top, bottom] = inSight.map((y) => Math.min(HISTOGRAM + MINIMAP - 1, this.#minimapY(y)));
    context.fillStyle = `${palette.css("accent")}24`;
    context.fillRect(left, 0, across, HISTOGRAM + MINIMAP);
    context.strokeStyle = palette.css("text");
    context.strokeRect(left + 0.5, 0.5, across - 1, HISTOGRAM - 1);
    context.strokeRect(left + 0.5, top - 0.5, across - 1, bottom - top + 1);
  }

  /** @param {number} y in the tracks */
  #minimapY(y) {
    return HISTOGRAM + Math.round((MINIMAP * y) / this.#contentHeight);
  }

  /**
   * @param {Scale} scale
   * @param {Palette} palette
   */
  #paintHistogram(scale, palette) {
    const counts = new Uint32Array(Math.ceil(scale.width / BAR_WIDTH));
    const { time } = this.session.trace.events;
    const [from, barsPerUnit] = [scale.view[0], 1 / (scale.perPixel * BAR_WIDTH)];
    for (let event = 0; event < time.length; event++)
      counts[Math.floor((time[event] - from) * barsPerUnit)]++;
    const [peak, colour] = [Math.max(1, ...counts), palette.pixel("density")];
    counts.forEach((count, bar) => {
      const top = HISTOGRAM - 1 - Math.ceil(((HISTOGRAM - 3) * count) / peak);
      this.#raster.box(bar * BAR_WIDTH, (bar + 1) * BAR_WIDTH - 1, top, HISTOGRAM - 1, colour);
    });
  }

  /**
   * @param {Scale} scale
   * @param {Palette} palette
   * @param {TreeRow[]} rows
   */
  #paintMinimap(scale, palette, rows) {
    for (const { track, top, height } of rows) {
      const [from, to] = [this.#minimapY(top), this.#minimapY(top + height)];
      if (to > from) track?.sketch?.({ raster: this.#raster, scale, palette }, from, to);
    }
  }
}
