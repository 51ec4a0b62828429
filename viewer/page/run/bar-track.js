import { lastAtMost } from "../data/bisect.js";
import { busyShare } from "../timeline/busy-track.js";
import { paintLeftOut } from "../timeline/left-out.js";
import { blend } from "../timeline/palette.js";
import { describeEvent } from "./describe.js";
import { COLOURS, briefName, colourNumber } from "./names.js";

/** @import { Interval } from "../data/types.js" */
/** @import { Canvas, Frame, Track, TreeRow } from "../timeline/track.js" */
/** @import { Bars, Level } from "./bars.js" */
/** @import { RunSession, SystemTrace } from "./system-trace.js" */

const [LEVEL_HEIGHT, MARGIN] = [18, 3];
/** A track starts no higher than this many levels, and deeper ones are squeezed into that. */
const TALLEST = 10;
/** In pixels. Narrower events are drawn together, pixel by pixel. */
const NARROWEST = 2;
/** How far the pointer may miss an event, and a traced launch's flag. */
const [SLACK, FLAG_SLACK] = [2, 7];

/** Paints the tracks of one run. */
export class BarPainter {
  /** @param {SystemTrace} trace */
  constructor(trace) {
    this.trace = trace;
    this.colours = Uint8Array.from(trace.pass.names, colourNumber);
    /** @type {string[]} */
    this.captions = [];
  }

  /**
   * The time is a few bisections for each pixel, however many events there are. A pixel that holds several takes
   * the colour of the one at the middle of their time, and is paler the more of it is idle.
   * @param {Canvas & Partial<Frame>} frame
   * @param {Level} level
   * @param {Interval} band
   */
  paint({ raster, scale, palette, matches, captions, linked }, level, [top, bottom]) {
    const { events, starts, ends, covered } = level;
    const [pixels, { name }] = [palette.pixels(COLOURS), this.trace.events];
    const [first, end] = level.within(scale.view);
    for (let at = first; at < end;) {
      const left = Math.floor((starts[at] - scale.view[0]) / scale.perPixel);
      if (ends[at] - starts[at] >= NARROWEST * scale.perPixel) {
        const [event, right] = [events[at], scale.x(ends[at++])];
        const isDimmed = matches ? !matches(event) : false;
        const colour = pixels[this.colours[name[event]]];
        const gap = right - left >= 4 ? 1 : 0;
        raster.box(
          left,
          right - gap,
          top,
          bottom,
          isDimmed ? blend(palette.background, colour, 0.2) : colour,
        );
        linked?.push({ event, bottom });
        if (right - left > 30 && bottom - top >= 10) {
          const text = (this.captions[name[event]] ??= briefName(this.trace.textOf(event)));
          captions?.push({ text, left, right, y: (top + bottom) / 2 + 1, onColour: !isDimmed });
        }
        continue;
      }
      let next = Math.max(at + 1, lastAtMost(starts, scale.time(left + 1), at, end) + 1);
      // Only the last that starts in a pixel can be wide.
      if (next - 1 > at && ends[next - 1] - starts[next - 1] >= NARROWEST * scale.perPixel) next--;
      const share = Math.min(1, (covered[next] - covered[at]) / scale.perPixel);
      const match = matches ? events.subarray(at, next).find(matches) : undefined;
      const shown = match ?? events[level.weightedMiddle(at, next)];
      const strength = !matches ? 0.55 + 0.45 * share : match === undefined ? 0.15 : 1;
      const right = Math.max(left + 1, scale.x(ends[next - 1]));
      raster.box(
        left,
        right,
        top,
        bottom,
        blend(palette.background, pixels[this.colours[name[shown]]], strength),
      );
      if (match !== undefined) raster.box(left, left + 2, top - 2, top, palette.pixel("accent"));
      if (next === at + 1) linked?.push({ event: shown, bottom });
      at = next;
    }
  }
}

/**
 * Calls, ranges, kernels or copies.
 * @param {RunSession} session
 * @param {BarPainter} painter
 * @param {Bars} bars
 * @param {{isDevice: boolean, knownUntil: number}} about
 * @returns {Track}
 */
export function barTrack(session, painter, bars, { isDevice, knownUntil }) {
  const { trace } = session;
  const traced = [...trace.traced.keys()].filter((event) => bars.positionOf(event) >= 0);
  const step = (/** @type {TreeRow} */ row) => (row.height - 2 * MARGIN + 1) / bars.levels.length;
  /** @type {(row: TreeRow, depth: number) => Interval} */
  const bandOf = (row, depth) => {
    const [top, bottom] = [depth, depth + 1].map((edge) => row.top + MARGIN + Math.round(edge * step(row)));
    return [top, Math.max(top + 1, bottom - 1)];
  };
  return {
    get height() {
      return Math.min(TALLEST, bars.levels.length) * LEVEL_HEIGHT + 2 * MARGIN - 1;
    },
    style: "slot",

    paint(frame, row) {
      if (knownUntil < trace.bounds[1])
        paintLeftOut(frame, [knownUntil, trace.bounds[1]], [row.top + MARGIN, row.top + row.height - MARGIN]);
      bars.levels.forEach((level, depth) => painter.paint(frame, level, bandOf(row, depth)));
    },

    sketch: (canvas, top, bottom) => painter.paint(canvas, bars.levels[0], [top, bottom]),

    hit({ scale }, row, { x, y }) {
      const depth = Math.max(
        0,
        Math.min(bars.levels.length - 1, Math.floor((y - row.top - MARGIN) / step(row))),
      );
      const distance = (/** @type {number} */ event) => Math.abs(scale.x(trace.events.time[event]) - x);
      const [flagged] = traced
        .filter((event) => distance(event) <= FLAG_SLACK)
        .sort((a, b) => distance(a) - distance(b));
      const event = flagged ?? eventAt(trace, bars.levels[depth], scale.time(x), SLACK * scale.perPixel);
      if (event === null) return null;
      const [facts, dispatch] = [describeEvent(session, event), trace.traced.get(event)];
      if (dispatch === undefined) return { title: trace.textOf(event), facts, event };
      facts.push(["Click", "opens its waves; with Ctrl, only selects it"]);
      return { title: trace.textOf(event), facts, event, open: () => session.openDispatch(dispatch) };
    },

    figures(interval) {
      const share =
        isDevice && busyShare({ busy: bars.busy, window: [trace.bounds[0], knownUntil] }, interval);
      return share ? `busy ${share}` : "";
    },

    events: {
      holds: (event) => bars.positionOf(event) >= 0,
      band: (event, row) => bandOf(row, bars.depthOf(event)),
      near: (time) => bars.near(time),
      next: (event, direction) => bars.events[bars.positionOf(event) + direction] ?? null,
    },
  };
}

/**
 * The event at a moment. If that is too short to aim at, the longest within `slack`.
 * @param {SystemTrace} trace
 * @param {Level} level
 * @param {number} time
 * @param {number} slack
 */
function eventAt({ events: all }, level, time, slack) {
  const exact = level.events[lastAtMost(level.starts, time)];
  if (exact !== undefined && all.end(exact) >= time && all.duration[exact] >= slack / 2) return exact;
  const near = level.events.subarray(...level.within([time - slack, time + slack]));
  if (near.length === 0) return null;
  return near.reduce((longest, event) => (all.duration[event] > all.duration[longest] ? event : longest));
}
