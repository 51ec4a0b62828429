// What is drawn over the tracks: captions, arrows, the selections, the measurement and notes.

import { lastAtMost } from "../data/bisect.js";
import { counted } from "../ui/format.js";
import { LANE } from "./paint-lane.js";

/** @import { Frame } from "./paint.js" */
/** @typedef {CanvasRenderingContext2D} Context */

const LETTER_WIDTH = 6.1;
/** More arrows than this hide what lies under them, so then the longest stalls get theirs. */
const MOST_ARROWS = 250;

/**
 * @param {Context} context
 * @param {Frame} frame
 * @param {number} height
 */
export function paintOverlay(context, frame, height) {
  paintCaptions(context, frame);
  paintArrows(context, frame);
  paintLinked(context, frame);
  paintRange(context, frame, height);
  paintSelection(context, frame);
  paintNotes(context, frame, height);
  paintMeasurement(context, frame, height);
}

/**
 * @param {Context} context
 * @param {Frame} frame
 */
function paintCaptions(context, { captions, palette, scale }) {
  const [plain, onFill] = [palette.css("text"), palette.css("on-colour")];
  for (const { text, left, right, y, onColour } of captions) {
    const x = Math.max(0, left) + 3;
    const letters = Math.floor((Math.min(scale.width, right) - x - 2) / LETTER_WIDTH);
    if (letters < Math.min(4, text.length)) continue;
    context.fillStyle = onColour ? onFill : plain;
    context.fillText(text.slice(0, letters), x, y);
  }
}

/**
 * @param {Context} context
 * @param {Frame} frame
 */
function paintArrows(context, frame) {
  const { stalled } = frame.trace.events;
  const waits = frame.waits.sort((a, b) => stalled[b.event] - stalled[a.event]).slice(0, MOST_ARROWS);
  context.strokeStyle = context.fillStyle = frame.palette.css("arrow");
  context.lineWidth = 1;
  for (const { event, top } of waits) {
    context.globalAlpha = stalled[event] > 0 ? 0.8 : 0.22;
    paintArrow(context, frame, event, top);
  }
  context.globalAlpha = 1;
}

/**
 * From the end of a wait back to the issue of its load.
 * @param {Context} context
 * @param {Frame} frame
 * @param {number} wait
 * @param {number} top of the lane
 */
function paintArrow(context, { trace: { events }, scale }, wait, top) {
  const load = wait - events.culprit[wait];
  const [from, to] = [
    scale.x(events.end(wait)) - 1.5,
    scale.x(events.time[load] + events.stall[load] + 0.5) + 0.5,
  ];
  const y = top + LANE.bottom;
  const bend = Math.min(5, Math.abs(from - to) / 2);
  context.beginPath();
  context.moveTo(from, y);
  context.quadraticCurveTo(from, y + 4.5, from - bend, y + 4.5);
  context.lineTo(to + bend, y + 4.5);
  context.quadraticCurveTo(to, y + 4.5, to, y + 2);
  context.stroke();
  context.beginPath();
  context.moveTo(to, y - 1);
  context.lineTo(to - 3, y + 4);
  context.lineTo(to + 3, y + 4);
  context.fill();
}

/**
 * Ticks above the executions of the selected row or source line; zoomed out, also of the search's matches.
 * @param {Context} context
 * @param {Frame} frame
 * @returns {void}
 */
function paintLinked(context, { trace, state, scale, rows, palette, matches, showsInstructions }) {
  const linked = (!showsInstructions && matches) || trace.rowsSelected(state.row, state.line);
  if (!linked) return;
  const { time, row } = trace.events;
  context.fillStyle = palette.css("accent");
  context.beginPath();
  for (const { lane, top } of rows) {
    for (const wave of lane?.wavesIn(scale.view) ?? []) {
      const end = wave.first + wave.embedded;
      let event = Math.max(wave.first, lastAtMost(time, scale.view[0], wave.first, end));
      for (; event < end && time[event] <= scale.view[1]; event++) {
        if (!linked[row[event]]) continue;
        const left = scale.x(time[event]);
        const right = Math.max(
          left + 2,
          scale.x(Math.min(trace.events.end(event), event + 1 < end ? time[event + 1] : Infinity)),
        );
        context.rect(left, top + LANE.body - 2, right - left, 2);
        event = Math.max(event, lastAtMost(time, scale.time(right), event, end) - 1);
      }
    }
  }
  context.fill();
}

/**
 * @param {Context} context
 * @param {Frame} frame
 */
function paintSelection(context, frame) {
  const { trace, state, scale, palette } = frame;
  if (state.event === null) return;
  const { events } = trace;
  const lane = trace.laneOf(events.waveOf(state.event));
  const top = frame.rows.find((row) => row.lane === lane)?.top;
  if (top === undefined) return;
  context.strokeStyle = context.fillStyle = palette.css("text");
  context.lineWidth = 2;
  const left = scale.x(events.time[state.event]);
  const width = Math.max(2, scale.x(events.end(state.event)) - left);
  context.strokeRect(left - 1, top + LANE.body - 1, width + 1, LANE.bottom - LANE.body + 2);
  if (events.culprit[state.event] > 0) paintArrow(context, frame, state.event, top);
}

/**
 * Veils what the range leaves out.
 * @param {Context} context
 * @param {Pick<Frame, "state" | "scale" | "palette">} frame
 * @param {number} height
 */
export function paintRange(context, { state, scale, palette }, height) {
  if (!state.range) return;
  const [left, right] = state.range.map((edge) => scale.x(edge));
  context.fillStyle = `${palette.css("surface")}a8`;
  context.fillRect(0, 0, Math.max(0, left), height);
  context.fillRect(right, 0, Math.max(0, scale.width - right), height);
  context.fillStyle = palette.css("accent");
  for (const x of [left, right]) context.fillRect(x - 1, 0, 2, height);
}

/**
 * @param {Context} context
 * @param {Frame} frame
 * @param {number} height
 */
function paintNotes(context, { state, scale, palette, rows }, height) {
  for (const { time, wave, text } of state.notes) {
    const row = rows.find(({ lane }) => lane?.waves.some(({ name }) => name === wave));
    if (wave !== null && !row) continue;
    const [x, top] = [scale.x(time), row?.top ?? 0];
    context.fillStyle = palette.css("note");
    context.fillRect(x, top, 1, row?.height ?? height);
    paintTag(context, text.slice(0, 48) || "note", x, top, palette.css("on-colour"));
  }
}

/**
 * @param {Context} context
 * @param {Frame} frame
 * @param {number} height
 */
function paintMeasurement(context, { state, scale, palette }, height) {
  const marks = state.measure ?? [];
  context.fillStyle = palette.css("text");
  for (const time of marks) context.fillRect(scale.x(time), 0, 1, height);
  if (marks.length < 2) return;
  const [left, right] = marks.map((time) => scale.x(time)).sort((a, b) => a - b);
  const text = counted(Math.abs(marks[1] - marks[0]), "cycle");
  context.fillRect(left, 9, right - left, 1);
  const middle = (Math.max(0, left) + Math.min(scale.width, right)) / 2;
  paintTag(context, text, middle - (text.length * LETTER_WIDTH) / 2, 2, palette.css("surface"));
}

/**
 * A text on a box of the current fill.
 * @param {Context} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {string} colour
 */
function paintTag(context, text, x, y, colour) {
  context.fillRect(x, y, context.measureText(text).width + 8, 14);
  context.fillStyle = colour;
  context.fillText(text, x + 4, y + 7.5);
}
