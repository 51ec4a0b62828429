import { compact } from "../ui/format.js";

/** @import { Series } from "../data/series.js" */
/** @import { Clock } from "../ui/clock.js" */
/** @import { Track } from "./track.js" */

/**
 * A counter or a level. Each pixel shows the largest value in it.
 * @param {Series} series
 * @param {Clock} clock
 * @returns {Track}
 */
export function seriesTrack(series, clock) {
  return {
    height: 36,
    style: "track",

    paint({ raster, scale, palette }, { top, height }) {
      const [area, line] = [palette.pixel("track-area"), palette.pixel("track-line")];
      const bottom = top + height - 2;
      series.sweep(scale.view, scale.width, (x, peak) => {
        const y = bottom - 1 - Math.round(((height - 6) * Math.max(0, peak)) / (series.peak || 1));
        raster.box(x, x + 1, y, bottom, area);
        raster.box(x, x + 1, y, y + 1, peak > 0 ? line : area);
      });
    },

    hit({ scale }, { label }, { x }) {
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
      const found = series.statistics(interval);
      if (!found) return "no samples";
      const { minimum, maximum, mean, deviation } = found;
      return `min ${compact(minimum)} max ${compact(maximum)} mean ${compact(mean, 1)} σ ${compact(deviation, 1)}`;
    },
  };
}
