/** @typedef {{x: number, y: number}} Point */
/** @typedef {{move: (to: Point) => void, click?: () => void, drop?: (at: Point) => void}} Gesture */

/** How far a press must move to be a drag and no click. */
const SLACK = 3;

/**
 * Where the pointer is, from an element's top left corner.
 * @param {HTMLElement} element
 * @param {MouseEvent} event
 */
export function locate(element, event) {
  const box = element.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

/**
 * Follows presses on an element, also beyond its edges.
 * @param {HTMLElement} element
 * @param {(from: Point, press: PointerEvent) => Gesture | null} begin
 */
export function onDrag(element, begin) {
  /** @type {{from: Point, gesture: Gesture, moved: boolean} | null} */
  let current = null;
  element.addEventListener("pointerdown", (press) => {
    const from = locate(element, press);
    const gesture = press.button === 0 ? begin(from, press) : null;
    if (!gesture) return;
    element.setPointerCapture(press.pointerId);
    current = { from, gesture, moved: false };
  });
  element.addEventListener("pointermove", (move) => {
    if (!current) return;
    const to = locate(element, move);
    current.moved ||= Math.hypot(to.x - current.from.x, to.y - current.from.y) > SLACK;
    if (current.moved) current.gesture.move(to);
  });
  element.addEventListener("pointerup", (release) => {
    if (current?.moved) current.gesture.drop?.(locate(element, release));
    else current?.gesture.click?.();
    current = null;
  });
  element.addEventListener("pointercancel", () => (current = null));
}
