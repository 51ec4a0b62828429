import { overlap } from "../data/recording.js";
import { fromTo } from "../ui/clock.js";
import { percent } from "../ui/format.js";

/** @import { Spans } from "../data/spans.js" */
/** @import { Interval } from "../data/types.js" */
/** @import { Clock } from "../ui/clock.js" */
/** @import { Track } from "./track.js" */

/**
 * The share of an interval in which something is busy, as far as that is known.
 * @param {{busy: Spans, window: Interval}} unit
 * @param {Interval} interval
 */
export function busyShare({ busy, window }, interval) {
  const known = overlap(interval, window);
  return known && percent(busy.within(known)[0] / (known[1] - known[0]));
}

/**
 * When a matrix pipe or a GPU is busy. A pixel is as high as its share of that.
 * @param {{busy: Spans, window: Interval}} unit `window` is the time of which that is known
 * @param {{colour: string, name: string, title: (state: string) => string}} look
 * @param {Clock} clock
 * @returns {Track}
 */
export function busyTrack(unit, { colour, name, title }, clock) {
  const { busy, window } = unit;
  return {
    height: 20,
    style: "slot",

    paint({ raster, scale, palette }, { top, height }) {
      const [pixel, bottom] = [palette.pixel(colour), top + height - 4];
      raster.box(0, scale.width, top, top + height, palette.pixel("band"));
      busy.sweep(...scale.view, scale.width, (x, [time]) => {
        raster.box(
          x,
          x + 1,
          bottom - Math.ceil(((height - 8) * time) / scale.perPixel - 1e-6),
          bottom,
          pixel,
        );
      });
    },

    hit({ scale }, _, { x }) {
      const time = scale.time(x);
      if (time < window[0] || time >= window[1]) return null;
      const span = busy.at(time);
      if (!span) return { title: title("idle"), facts: [] };
      return {
        title: title("busy"),
        facts: [
          ["From", fromTo(clock, [span.start, span.end])],
          ["Duration", clock.length(span.end - span.start)],
        ],
      };
    },

    figures(interval) {
      const share = busyShare(unit, interval);
      return share ? `${name} ${share}` : "";
    },
  };
}
