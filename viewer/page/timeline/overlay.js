// What is drawn over the tracks: captions, the selections, the measurement and notes.

/** @import { Session } from "../ui/session.js" */
/** @import { Frame } from "./track.js" */
/** @typedef {CanvasRenderingContext2D} Context */

const LETTER_WIDTH = 6.1;

/**
 * @param {Context} context
 * @param {Frame} frame
 */
export function paintCaptions(context, { captions, palette, scale }) {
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
 * What the user has marked.
 * @param {Context} context
 * @param {Session} session
 * @param {Frame} frame
 * @param {number} height
 */
export function paintMarks(context, session, frame, height) {
  paintRange(context, frame, height);
  paintSelection(context, session, frame);
  paintNotes(context, session, frame, height);
  paintMeasurement(context, session, frame, height);
}

/**
 * On each track that holds it: a kernel is on its queue and on its stream.
 * @param {Context} context
 * @param {Session} session
 * @param {Frame} frame
 */
function paintSelection(context, session, { scale, palette, rows }) {
  context.strokeStyle = palette.css("text");
  context.lineWidth = 2;
  for (const event of session.selected()) {
    for (const row of rows) {
      if (!row.track?.events?.holds(event)) continue;
      const [top, bottom] = row.track.events.band(event, row);
      for (const [left, right] of session.trace.spansOf(event).map((span) => span.map(scale.x, scale)))
        context.strokeRect(left - 1, top - 1, Math.max(2, right - left) + 1, bottom - top + 2);
    }
  }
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
 * @param {Session} session
 * @param {Frame} frame
 * @param {number} height
 */
function paintNotes(context, { trace }, { state, scale, palette, locate }, height) {
  for (const { time, wave, text } of state.notes) {
    const event = wave === null ? null : trace.eventOf(wave, time);
    const row = event === null ? undefined : locate(event)?.row;
    const [x, top] = [scale.x(time), row?.top ?? 0];
    context.fillStyle = palette.css("note");
    context.fillRect(x, top, 1, row?.height ?? height);
    paintTag(context, text.slice(0, 48) || "note", x, top, palette.css("on-colour"));
  }
}

/**
 * @param {Context} context
 * @param {Session} session
 * @param {Frame} frame
 * @param {number} height
 */
function paintMeasurement(context, { clock }, { state, scale, palette }, height) {
  const marks = state.measure ?? [];
  context.fillStyle = palette.css("text");
  for (const time of marks) context.fillRect(scale.x(time), 0, 1, height);
  if (marks.length < 2) return;
  const [left, right] = marks.map((time) => scale.x(time)).sort((a, b) => a - b);
  const text = clock.length(Math.abs(marks[1] - marks[0]));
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
export function paintTag(context, text, x, y, colour) {
  context.fillRect(x, y, context.measureText(text).width + 8, 14);
  context.fillStyle = colour;
  context.fillText(text, x + 4, y + 7.5);
}
