import { STATES } from "../data/lane.js";
import { blend } from "../timeline/palette.js";
import { fromTo } from "../ui/clock.js";
import { whole } from "../ui/format.js";
import { describeEvent } from "./describe.js";
import { FOOT, STATE_COLOURS, STRIP, bodyOf, showsInstructions } from "./paint-lane.js";

/** @import { Lane } from "../data/lane.js" */
/** @import { Interval } from "../data/types.js" */
/** @import { Frame, Hit, Track } from "../timeline/track.js" */
/** @import { Facts } from "../ui/presentation.js" */
/** @import { WaveSession } from "./describe.js" */
/** @import { LanePainter } from "./paint-lane.js" */

const BODY = 15;

/**
 * One wave slot.
 * @param {WaveSession} session
 * @param {LanePainter} painter
 * @param {Lane} lane
 * @returns {Track}
 */
export function laneTrack(session, painter, lane) {
  const { events } = session.trace;
  return {
    height: STRIP + BODY + FOOT,
    style: "slot",
    paint: (frame, row) => painter.paint(frame, lane, row),

    hit(frame, row, { x, y }) {
      const time = frame.scale.time(x);
      return y - row.top < STRIP ? iterationHit(session, lane, time) : waveHit(session, frame, lane, time);
    },

    sketch({ raster, scale, palette }, top, bottom) {
      const colours = palette.pixels(STATE_COLOURS);
      lane.spans("states").sweep(...scale.view, scale.width, (x, cycles) => {
        let [colour, sum] = [palette.background, 0];
        cycles.forEach((part, state) => {
          if (part > 0) colour = blend(colour, colours[state], part / (sum += part));
        });
        raster.box(x, x + 1, top, bottom, colour);
      });
    },

    events: {
      holds: (event) => lane.waves.includes(events.waveOf(event)),
      band: (_, row) => bodyOf(row),
      near: (time) => lane.eventNear(time),
      next: (event, direction) =>
        events.wave[event + direction] === events.wave[event] ? event + direction : null,
    },
  };
}

/**
 * @param {WaveSession} session
 * @param {Interval} span
 * @returns {Facts}
 */
function spanFacts({ clock }, span) {
  return [
    ["Cycles", fromTo(clock, span)],
    ["Duration", clock.length(span[1] - span[0])],
  ];
}

/**
 * @param {WaveSession} session
 * @param {Lane} lane
 * @param {number} time
 * @returns {Hit | null}
 */
function iterationHit(session, lane, time) {
  const { trace, state } = session;
  const index = lane.iterationAt(state.loop, time);
  const wave = lane.wavesIn([time, time]).at(-1);
  if (index === null || !wave) return null;
  const { start, length, number, full } = trace.events.iterations;
  /** @type {Interval} */
  const range = [start[index], start[index] + length[index]];
  return {
    title: `Iteration ${number[index]}${full[index] ? "" : " (not in the statistics)"}`,
    facts: [
      ["Loop", trace.loopLabel(state.loop)],
      ...spanFacts(session, range),
      ["Click", "selects it as the range, in this wave"],
    ],
    stretch: { range, wave: wave.name },
  };
}

/**
 * @param {WaveSession} session
 * @param {Frame} frame
 * @param {Lane} lane
 * @param {number} time
 * @returns {Hit | null}
 */
function waveHit(session, frame, lane, time) {
  const wave = lane.wavesIn([time, time]).find(({ begin }) => begin <= time);
  if (!wave) return null;
  const event = lane.eventAt(time, 2 * frame.scale.perPixel);
  if (event === null) {
    const count = `${whole(wave.instructions)}${wave.embedded < wave.instructions ? `, ${whole(wave.embedded)} embedded` : ""}`;
    return {
      title: wave.name,
      facts: [...spanFacts(session, [wave.begin, wave.end]), ["Instructions", count]],
    };
  }
  const facts = describeEvent(session, event);
  const span =
    showsInstructions(frame) || frame.state.colouring === "causes" ? null : lane.spans("states").at(time);
  if (span) facts.push(["State", STATES[span.kind].replace("-", " ")]);
  return { title: session.trace.textOf(event), facts, event };
}
