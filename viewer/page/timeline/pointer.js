import { definitions, fill, make, styled } from "../ui/dom.js";
import { onDrag } from "./drag.js";
import { hitAt } from "./hit.js";

/** @import { Session } from "../ui/session.js" */
/** @import { Point } from "./drag.js" */
/** @import { Frame } from "./paint.js" */
/** @import { Surface } from "./surface.js" */

/** Pixels of a wheel's turn that zoom by a factor of e. */
const WHEEL_ZOOM = 400;
const LINE_PIXELS = 32;

/**
 * Wheel, drag, click and hover on the tracks. Returns the tooltip.
 * @param {Session} session
 * @param {Surface} surface
 * @param {HTMLElement} scroller
 * @param {() => Frame} shown the frame on the screen
 */
export function followPointer(session, surface, scroller, shown) {
  const { canvas } = surface;
  const tooltip = make("div", { class: "tooltip", role: "tooltip", hidden: true });

  /** @param {WheelEvent} turn */
  function wheel(turn) {
    turn.preventDefault();
    const [across, down] = [turn.deltaX, turn.deltaY].map((delta) =>
      turn.deltaMode ? delta * LINE_PIXELS : delta,
    );
    if (turn.shiftKey || Math.abs(across) > Math.abs(down)) session.pan((across || down) / surface.width);
    else session.zoom(Math.exp(down / WHEEL_ZOOM), surface.locate(turn).x / surface.width);
  }

  /** @param {Point} point */
  function click(point) {
    const frame = shown();
    const hit = hitAt(session, frame, point);
    if (session.state.measure) {
      const event = frame.showsInstructions ? hit?.event : undefined;
      session.mark(event === undefined ? frame.scale.time(point.x) : session.trace.events.time[event]);
    } else if (hit?.iteration) session.selectRange(...hit.iteration);
    else session.selectEvent(hit?.event ?? null);
  }

  /** @param {PointerEvent} move */
  function hover(move) {
    const hit = move.buttons ? null : hitAt(session, shown(), surface.locate(move));
    tooltip.hidden = !hit;
    if (!hit) return;
    fill(tooltip, [make("h3", "code", hit.title), definitions(hit.facts)]);
    const left = Math.min(move.clientX + 14, innerWidth - tooltip.offsetWidth - 8);
    const below = move.clientY + 18;
    const top = below + tooltip.offsetHeight < innerHeight ? below : move.clientY - tooltip.offsetHeight - 12;
    styled(tooltip, { left: `${left}px`, top: `${top}px` });
  }

  onDrag(surface, (from, press) => {
    const { scale } = shown();
    const scrolled = scroller.scrollTop;
    const select = (/** @type {Point} */ to) => session.selectRange(scale.time(from.x), scale.time(to.x));
    const pan = (/** @type {Point} */ to) => {
      const shift = (from.x - to.x) * scale.cyclesPerPixel;
      session.show([scale.view[0] + shift, scale.view[1] + shift]);
      scroller.scrollTop = scrolled + from.y - to.y;
    };
    return {
      move: press.shiftKey || press.ctrlKey || press.metaKey ? select : pan,
      click: () => click(from),
    };
  });
  canvas.addEventListener("dblclick", (press) => {
    const hit = session.state.measure ? null : hitAt(session, shown(), surface.locate(press));
    if (hit?.iteration) session.frame(hit.iteration);
    else if (hit?.event !== undefined) session.jumpTo(hit.event);
  });
  canvas.addEventListener("wheel", wheel, { passive: false });
  canvas.addEventListener("pointermove", hover);
  canvas.addEventListener("pointerleave", () => (tooltip.hidden = true));
  session.watch(["view", "tab"], () => (tooltip.hidden = true));
  return tooltip;
}
