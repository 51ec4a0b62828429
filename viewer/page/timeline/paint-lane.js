import { lastAtMost } from "../data/bisect.js";
import { blend } from "./palette.js";

/** @import { Wave } from "../data/events.js" */
/** @import { Lane } from "../data/lane.js" */
/** @import { Frame } from "./paint.js" */

/** Where the parts of a lane lie, in pixels from its top. The arrows hang below the body. */
export const LANE = { strip: 1, body: 11, bottom: 26 };
/** In pixels: its head needs that much. */
const SHORTEST_ARROW = 6;

/**
 * @param {Frame} frame
 * @param {Lane} lane
 * @param {number} top
 */
export function paintLane(frame, lane, top) {
  paintIterations(frame, lane, top);
  if (!frame.showsInstructions) paintShares(frame, lane, top);
  for (const wave of lane.wavesIn(frame.scale.view)) {
    if (frame.showsInstructions) paintInstructions(frame, wave, top);
    if (wave.begin < wave.shown[0]) paintLeftOut(frame, [wave.begin, wave.shown[0]], top);
    if (wave.shown[1] < wave.end) paintLeftOut(frame, [wave.shown[1], wave.end], top);
  }
}

/**
 * Each column of pixels is divided among the states as its cycles are, so that nothing short is lost.
 * @param {Frame} frame
 * @param {Lane} lane
 * @param {number} top
 */
function paintShares({ raster, scale, palette, state }, lane, top) {
  const colours = state.colouring === "causes" ? palette.causes : palette.states;
  const pixelsPerCycle = (LANE.bottom - LANE.body) / scale.cyclesPerPixel;
  lane.spans(state.colouring).sweep(...scale.view, scale.width, (x, cycles) => {
    let [sum, bottom] = [0, top + LANE.bottom];
    for (let kind = 0; kind < cycles.length; kind++) {
      if (cycles[kind] === 0) continue;
      const edge = top + LANE.bottom - Math.round((sum += cycles[kind]) * pixelsPerCycle);
      raster.box(x, x + 1, edge, bottom, colours[kind]);
      bottom = edge;
    }
  });
}

/**
 * A stall is pale and underlined, in the colour of its cause; the issue is solid, in that of its kind.
 * @param {Frame} frame
 * @param {Wave} wave
 * @param {number} top
 */
function paintInstructions(frame, wave, top) {
  const { raster, scale, palette, trace, matches } = frame;
  const { time, duration, stall, stalled, cause, category, row, culprit } = trace.events;
  const { code, classes } = trace.dispatch;
  const isWithin = classes.map(({ name }) => name.startsWith("wait") || name === "barrier" || name === "nop");
  const [body, bottom] = [top + LANE.body, top + LANE.bottom];
  const matrix = palette.pixel("matrix");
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
    const isDimmed = matches !== null && !matches[row[event]];
    const shade = (/** @type {number} */ colour) =>
      isDimmed ? blend(palette.background, colour, 0.25) : colour;
    if (issue > left) {
      raster.box(left, issue, body, bottom - 3, shade(palette.paleCauses[cause[event]]));
      raster.box(left, issue, bottom - 3, bottom, shade(palette.causes[cause[event]]));
    }
    raster.box(
      issue,
      right,
      body,
      bottom,
      shade(code[row[event]]?.matrix ? matrix : palette.categories[category[event]]),
    );
    if (span > 30) {
      const isInside = issue - left < right - issue;
      const [from, to] = isInside ? [issue, right] : [left, issue];
      frame.captions.push({
        text: trace.textOf(event),
        left: from,
        right: to,
        y: body + (isInside ? 7 : 5),
        onColour: isInside && !isDimmed,
      });
    }
    if (culprit[event] > 0 && right - scale.x(time[event - culprit[event]]) > SHORTEST_ARROW) {
      frame.waits.push({ event, top });
    }
  }
}

/**
 * @param {Frame} frame
 * @param {Lane} lane
 * @param {number} top
 */
function paintIterations({ raster, scale, palette, trace, state, captions }, lane, top) {
  const { start, length, number } = trace.events.iterations;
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
      top + LANE.strip,
      top + LANE.body - 1,
      shades[isWide ? number[index] % 2 : 0],
    );
    if (right - left > 24) {
      const text =
        Math.min(scale.width, right) - Math.max(0, left) > 150
          ? `iteration ${number[index]}`
          : String(number[index]);
      captions.push({ text, left, right, y: top + LANE.strip + 5, onColour: false });
    }
    at = isWide ? at + 1 : Math.max(at + 1, lastAtMost(starts, scale.time(right)));
  }
}

/**
 * @param {Frame} frame
 * @param {import("../data/types.js").Interval} interval
 * @param {number} top
 */
function paintLeftOut({ raster, scale, palette, captions }, interval, top) {
  const [left, right] = interval.map((time) => scale.x(time));
  raster.box(left, Math.max(left + 1, right - 1), top + LANE.body, top + LANE.bottom, palette.pixel("band"));
  if (right - left > 90)
    captions.push({ text: "not embedded", left, right, y: top + LANE.body + 8, onColour: false });
}
