import { overlap } from "../data/recording.js";
import { compact } from "../ui/format.js";
import { paintLeftOut } from "./left-out.js";

/** @import { Series } from "../data/series.js" */
/** @import { Clock } from "../ui/clock.js" */
/** @import { Track } from "./track.js" */

/**
 * A counter or a level. Each pixel shows the largest value in it.
 * @param {Series} series
 * @param {Clock} clock
 * @param {number} knownUntil the time from which its values did not fit in the page
 * @returns {Track}
 */
export function seriesTrack(series, clock, knownUntil = Infinity) {
  return {
    height: 36,
    style: "track",

    paint(frame, { top, height }) {
      const { raster, scale, palette } = frame;
      const [area, line] = [palette.pixel("track-area"), palette.pixel("track-line")];
      const bottom = top + height - 2;
      series.sweep(scale.view, scale.width, (x, peak) => {
        const y = bottom - 1 - Math.round(((height - 6) * Math.max(0, peak)) / (series.peak || 1));
        raster.box(x, x + 1, y, bottom, area);
        raster.box(x, x + 1, y, y + 1, peak > 0 ? line : area);
      });
      if (knownUntil < scale.view[1]) paintLeftOut(frame, [knownUntil, scale.view[1]], [top + 2, bottom]);
    },

    hit({ scale }, { label }, { x }) {
      if (scale.time(x) >= knownUntil) return null;
      // A sample may be narrower than the pixel that shows it.
      const value = series.statistics([scale.time(x), scale.time(x + 1)])?.maximum;
      return {
        title: label,
        facts: [
          ["At", clock.moment(scale.time(x))],
          ["Value", value === undefined ? "no sample" : value.toLocaleString("en-US")],
        ],
      };
    },

    figures(interval) {
      const known = overlap(interval, [-Infinity, knownUntil]);
      if (!known) return "not embedded";
      const found = series.statistics(known);
      if (!found) return "no samples";
      const { minimum, maximum, mean, deviation } = found;
      return `${known[1] < interval[1] ? "in part: " : ""}min ${compact(minimum)} max ${compact(maximum)} mean ${compact(mean, 1)} σ ${compact(deviation, 1)}`;
    },
  };
}
