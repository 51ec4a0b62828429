/** @import { Surface } from "./surface.js" */

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{move: (to: Point) => void, click?: () => void}} Gesture */

/** How far a press must move to be a drag and no click. */
const SLACK = 3;

/**
 * Follows presses on a canvas, also beyond its edges.
 * @param {Surface} surface
 * @param {(from: Point, press: PointerEvent) => Gesture} begin
 */
export function onDrag(surface, begin) {
  const { canvas } = surface;
  /** @type {{from: Point, gesture: Gesture, moved: boolean} | null} */
  let current = null;
  canvas.addEventListener("pointerdown", (press) => {
    if (press.button !== 0) return;
    canvas.setPointerCapture(press.pointerId);
    const from = surface.locate(press);
    current = { from, gesture: begin(from, press), moved: false };
  });
  canvas.addEventListener("pointermove", (move) => {
    if (!current) return;
    const to = surface.locate(move);
    current.moved ||= Math.hypot(to.x - current.from.x, to.y - current.from.y) > SLACK;
    if (current.moved) current.gesture.move(to);
  });
  canvas.addEventListener("pointerup", () => {
    if (current && !current.moved) current.gesture.click?.();
    current = null;
  });
  canvas.addEventListener("pointercancel", () => (current = null));
}
