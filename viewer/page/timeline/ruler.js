import { onDrag } from "./drag.js";
import { Scale, Surface } from "./surface.js";

/** @import { Session } from "../ui/session.js" */
/** @import { Palette } from "./palette.js" */

const HEIGHT = 22;
const LEAST_TICK_DISTANCE = 100;

/** The time axis. Dragging on it selects a range. */
export class Ruler {
  surface = new Surface({ class: "ruler", title: "Drag to select a range; click to clear it" });

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    onDrag(this.surface.canvas, (from) => {
      const scale = new Scale(session.state.view, this.surface.width);
      // A press on an edge of the range moves that edge.
      const range = session.state.range ?? [];
      const held = range.findIndex((edge) => Math.abs(scale.x(edge) - from.x) < 6);
      const anchor = held < 0 ? scale.time(from.x) : range[1 - held];
      return {
        move: (to) => session.selectRange(anchor, scale.time(to.x), held < 0 ? "" : session.state.wave),
        click: () => session.clearRange(),
      };
    });
  }

  /**
   * @param {Scale} scale
   * @param {Palette} palette
   */
  draw(scale, palette) {
    const context = this.surface.begin(scale.width, HEIGHT);
    const { range } = this.session.state;
    context.fillStyle = `${palette.css("accent")}40`;
    if (range) context.fillRect(scale.x(range[0]), 0, scale.x(range[1]) - scale.x(range[0]), HEIGHT);
    const least = Math.max(1, LEAST_TICK_DISTANCE * scale.perPixel);
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
    context.fillStyle = palette.css("muted");
    for (let tick = Math.floor(scale.view[0] / step); tick * step < scale.view[1]; tick++) {
      context.fillRect(scale.x(tick * step), 6, 1, HEIGHT);
      context.fillText(this.session.clock.moment(tick * step, step), scale.x(tick * step) + 4, 12);
    }
  }
}
