import { lastAtMost } from "../data/bisect.js";
import { STATES } from "../data/lane.js";
import { paintLeftOut } from "../timeline/left-out.js";
import { blend } from "../timeline/palette.js";

/** @import { Wave } from "../data/events.js" */
/** @import { Lane } from "../data/lane.js" */
/** @import { Trace } from "../data/trace.js" */
/** @import { Interval } from "../data/types.js" */
/** @import { Frame, TreeRow } from "../timeline/track.js" */

/** Pixels from a lane's top to its body. */
export const STRIP = 11;
/** Pixels below its body, where the arrows hang. */
export const FOOT = 6;
/** In pixels: its head needs that much. */
const SHORTEST_ARROW = 6;
/** The coarsest scale at which single instructions are drawn. */
const INSTRUCTION_CYCLES_PER_PIXEL = 8;
/** The share of its colour that a stall is filled with. */
const PALE = 0.32;
/** The causes whose cycles lie outside the duration of any instruction. */
const BETWEEN_INSTRUCTIONS = ["start", "drain", "unknown"];

export const STATE_COLOURS = STATES.map((state) => `state-${state}`);

/** The kinds of instruction that have a colour, by the decoder's categories. */
export const KINDS = [
  { colour: "matrix", label: "matrix", categories: [] },
  { colour: "valu", label: "vector ALU", categories: ["VALU"] },
  { colour: "vmem", label: "global memory", categories: ["VMEM", "FLAT", "BVH"] },
  { colour: "lds", label: "LDS", categories: ["LDS"] },
  { colour: "scalar", label: "scalar, other", categories: [] },
];

/** @param {Frame} frame */
export const showsInstructions = ({ scale }) => scale.perPixel <= INSTRUCTION_CYCLES_PER_PIXEL;

/**
 * The top and the bottom of a lane's body.
 * @param {TreeRow} row
 * @returns {Interval}
 */
export const bodyOf = ({ top, height }) => [top + STRIP, top + height - FOOT];

/** Paints the wave slots of one trace. */
export class LanePainter {
  /** @param {Trace} trace */
  constructor(trace) {
    const { classes, categories } = trace.dispatch;
    this.trace = trace;
    this.causes = classes.map(({ name }) => name);
    this.isWithin = this.causes.map((name) => /^(wait|barrier|nop|unknown)/.test(name));
    this.kinds = categories.map(
      (name) => KINDS.find((kind) => kind.categories.some((known) => known === name))?.colour ?? "scalar",
    );
  }

  /**
   * @param {Frame} frame
   * @param {Lane} lane
   * @param {TreeRow} row
   */
  paint(frame, lane, row) {
    const body = bodyOf(row);
    this.#iterations(frame, lane, row.top);
    if (showsInstructions(frame)) this.#betweenInstructions(frame, lane, body);
    else this.#shares(frame, lane, body);
    const marked = this.#marked(frame);
    for (const wave of lane.wavesIn(frame.scale.view)) {
      if (showsInstructions(frame)) this.#instructions(frame, wave, body);
      if (marked) this.#ticks(frame, wave, body[0], marked);
      if (wave.begin < wave.shown[0]) paintLeftOut(frame, [wave.begin, wave.shown[0]], body);
      if (wave.shown[1] < wave.end) paintLeftOut(frame, [wave.shown[1], wave.end], body);
    }
  }

  /**
   * Each column of pixels is divided among the states as its cycles are, so that nothing short is lost.
   * @param {Frame} frame
   * @param {Lane} lane
   * @param {Interval} body
   */
  #shares({ raster, scale, palette, state }, lane, [top, floor]) {
    const colours = palette.pixels(state.colouring === "causes" ? this.causes : STATE_COLOURS);
    const pixelsPerCycle = (floor - top) / scale.perPixel;
    lane.spans(state.colouring).sweep(...scale.view, scale.width, (x, cycles) => {
      let [sum, bottom] = [0, floor];
      for (let kind = 0; kind < cycles.length; kind++) {
        if (cycles[kind] === 0) continue;
        const edge = floor - Math.round((sum += cycles[kind]) * pixelsPerCycle);
        raster.box(x, x + 1, edge, bottom, colours[kind]);
        bottom = edge;
      }
    });
  }

  /**
   * @param {Frame} frame
   * @param {Lane} lane
   * @param {Interval} body
   */
  #betweenInstructions({ raster, scale, palette, captions }, lane, [top, bottom]) {
    const isBetween = this.causes.map((name) => BETWEEN_INSTRUCTIONS.includes(name));
    lane.spans("causes").forEach(scale.view, (kind, start, end) => {
      if (!isBetween[kind]) return;
      const [left, right, colour] = [scale.x(start), scale.x(end), palette.pixel(this.causes[kind])];
      raster.box(left, right, top, bottom - 3, blend(palette.background, colour, PALE));
      raster.box(left, right, bottom - 3, bottom, colour);
      captions.push({
        text: this.trace.dispatch.classes[kind].label,
        left,
        right,
        y: top + 5,
        onColour: false,
      });
    });
  }

  /**
   * A stall is pale and underlined, in the colour of its cause; the issue is solid, in that of its kind.
   * @param {Frame} frame
   * @param {Wave} wave
   * @param {Interval} body
   */
  #instructions(frame, wave, [top, bottom]) {
    const { raster, scale, palette, matches } = frame;
    const { trace, isWithin } = this;
    const { time, duration, stall, stalled, cause, category, row, culprit } = trace.events;
    const { code } = trace.dispatch;
    const [causes, kinds, matrix] = [
      palette.pixels(this.causes),
      palette.pixels(this.kinds),
      palette.pixel("matrix"),
    ];
    const pale = causes.map((colour) => blend(palette.background, colour, PALE));
    const unknown = this.causes.indexOf("unknown");
    const end = wave.first + wave.embedded;
    const first = Math.max(wave.first, lastAtMost(time, scale.view[0], wave.first, end));
    for (let event = first; event < end && time[event] <= scale.view[1]; event++) {
      // On RDNA an instruction still runs when the next one issues.
      const finish = Math.min(time[event] + duration[event], event + 1 < end ? time[event + 1] : Infinity);
      const left = scale.x(time[event]);
      const span = Math.max(1, scale.x(finish) - left);
      const right = left + (span >= 4 ? span - 1 : span);
      // A wait or a barrier stalls within its duration, though the decoder may book no stall for it.
      const held = isWithin[cause[event]] ? Math.max(stalled[event], stall[event]) : stall[event];
      const isStalled = stalled[event] > 0 || held < duration[event];
      const issue = isStalled ? Math.min(right, scale.x(time[event] + held)) : left;
      const isDimmed = matches !== null && !matches(event);
      const shade = (/** @type {number} */ colour) =>
        isDimmed ? blend(palette.background, colour, 0.25) : colour;
      if (issue > left) {
        raster.box(left, issue, top, bottom - 3, shade(pale[cause[event]]));
        raster.box(left, issue, bottom - 3, bottom, shade(causes[cause[event]]));
      }
      raster.box(
        issue,
        right,
        top,
        bottom,
        shade(code[row[event]]?.matrix ? matrix : kinds[category[event]]),
      );
      if (span > 30 && cause[event] !== unknown) {
        const isInside = issue - left < right - issue;
        const [from, to] = isInside ? [issue, right] : [left, issue];
        const y = top + (isInside ? 7 : 5);
        frame.captions.push({
          text: trace.textOf(event),
          left: from,
          right: to,
          y,
          onColour: isInside && !isDimmed,
        });
      }
      if (culprit[event] > 0 && right - scale.x(time[event - culprit[event]]) > SHORTEST_ARROW)
        frame.linked.push({ event, bottom });
    }
  }

  /** @type {{frame: Frame | null, test: Frame["matches"]}} */
  #lastMarked = { frame: null, test: null };

  /**
   * The executions of the selected row or source line; zoomed out, rather the search's matches.
   * @param {Frame} frame
   */
  #marked(frame) {
    if (frame.matches && !showsInstructions(frame)) return frame.matches;
    if (this.#lastMarked.frame !== frame) {
      const { listing, events } = this.trace;
      const rows = listing.rowsSelected(frame.state.row, frame.state.line);
      this.#lastMarked = { frame, test: rows && ((event) => rows[events.row[event]]) };
    }
    return this.#lastMarked.test;
  }

  /**
   * @param {Frame} frame
   * @param {Wave} wave
   * @param {number} bottom
   * @param {(event: number) => boolean} isMarked
   */
  #ticks({ raster, scale, palette }, wave, bottom, isMarked) {
    const { events } = this.trace;
    const [{ time }, colour, end] = [events, palette.pixel("accent"), wave.first + wave.embedded];
    let event = Math.max(wave.first, lastAtMost(time, scale.view[0], wave.first, end));
    for (; event < end && time[event] <= scale.view[1]; event++) {
      if (!isMarked(event)) continue;
      const left = scale.x(time[event]);
      const finish = Math.min(events.end(event), event + 1 < end ? time[event + 1] : Infinity);
      const right = Math.max(left + 2, scale.x(finish));
      raster.box(left, right, bottom - 2, bottom, colour);
      event = Math.max(event, lastAtMost(time, scale.time(right), event, end) - 1);
    }
  }

  /**
   * @param {Frame} frame
   * @param {Lane} lane
   * @param {number} top
   */
  #iterations({ raster, scale, palette, state, captions }, lane, top) {
    const { start, length, number } = this.trace.events.iterations;
    const { indices, starts } = lane.iterations(state.loop);
    const shades = [palette.pixel("iteration-even"), palette.pixel("iteration-odd")];
    let at = Math.max(0, lastAtMost(starts, scale.view[0]));
    while (at < indices.length && starts[at] <= scale.view[1]) {
      const index = indices[at];
      const left = scale.x(start[index]);
      const right = Math.max(left + 1, scale.x(start[index] + length[index]));
      const isWide = right - left >= 4;
      raster.box(
        left,
        isWide ? right - 1 : right,
        top + 1,
        top + STRIP - 1,
        shades[isWide ? number[index] % 2 : 0],
      );
      if (right - left > 24) {
        const hasRoom = Math.min(scale.width, right) - Math.max(0, left) > 150;
        captions.push({
          text: `${hasRoom ? "iteration " : ""}${number[index]}`,
          left,
          right,
          y: top + 6,
          onColour: false,
        });
      }
      at = isWide ? at + 1 : Math.max(at + 1, lastAtMost(starts, scale.time(right)));
    }
  }
}
