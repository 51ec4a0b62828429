import { definitions, fill, make, styled } from "../ui/dom.js";
import { shortened } from "../ui/format.js";
import { locate, onDrag } from "./drag.js";

/** @import { Session } from "../ui/session.js" */
/** @import { Point } from "./drag.js" */
/** @import { Frame } from "./track.js" */
/** @import { Surface } from "./surface.js" */

/** Pixels of a wheel's turn that zoom by a factor of e. */
const WHEEL_ZOOM = 400;
const LINE_PIXELS = 32;
const LONGEST_TITLE = 240;

/**
 * Wheel, drag, click and hover on the tracks. Returns the tooltip.
 * @param {Session} session
 * @param {Surface} surface
 * @param {() => Frame} shown the frame on the screen
 */
export function followPointer(session, surface, shown) {
  const { canvas } = surface;
  const tooltip = make("div", { class: "tooltip", role: "tooltip", hidden: true });

  /** @param {WheelEvent} turn */
  function wheel(turn) {
    turn.preventDefault();
    const [across, down] = [turn.deltaX, turn.deltaY].map((delta) =>
      turn.deltaMode ? delta * LINE_PIXELS : delta,
    );
    if (turn.shiftKey || Math.abs(across) > Math.abs(down)) session.pan((across || down) / surface.width);
    else session.zoom(Math.exp(down / WHEEL_ZOOM), locate(canvas, turn).x / surface.width);
  }

  /** @param {Point} point */
  function hitAt(point) {
    const frame = shown();
    const row = frame.rows.find(({ top, height }) => point.y >= top && point.y < top + height);
    const hit = row?.track?.hit(frame, row, point);
    return row && hit ? { ...hit, track: row.key } : null;
  }

  /**
   * @param {Point} point
   * @param {boolean} adds to the selection
   */
  function click(point, adds) {
    const hit = hitAt(point);
    const event = hit?.event ?? null;
    if (hit) session.set({ track: hit.track });
    if (session.state.measure) {
      session.mark(event === null ? shown().scale.time(point.x) : session.trace.events.time[event]);
      session.selectEvent(event);
    } else if (hit?.stretch) session.selectRange(...hit.stretch.range, hit.stretch.wave);
    else if (adds && event !== null) session.toggleSelected(event);
    else if (!adds) {
      session.set({ also: [] });
      session.selectEvent(event);
      hit?.open?.();
    }
  }

  /** @param {PointerEvent} move */
  function hover(move) {
    const hit = move.buttons ? null : hitAt(locate(canvas, move));
    tooltip.hidden = !hit;
    if (!hit) return;
    fill(tooltip, [make("h3", "code", shortened(hit.title, LONGEST_TITLE)), definitions(hit.facts)]);
    const left = Math.min(move.clientX + 14, innerWidth - tooltip.offsetWidth - 8);
    const below = move.clientY + 18;
    const top = below + tooltip.offsetHeight < innerHeight ? below : move.clientY - tooltip.offsetHeight - 12;
    styled(tooltip, { left: `${left}px`, top: `${top}px` });
  }

  onDrag(canvas, (from, press) => {
    const { scale } = shown();
    const scrolled = session.state.scroll;
    const select = (/** @type {Point} */ to) => session.selectRange(scale.time(from.x), scale.time(to.x));
    const pan = (/** @type {Point} */ to) => {
      const shift = (from.x - to.x) * scale.perPixel;
      session.show([scale.view[0] + shift, scale.view[1] + shift]);
      session.scrollTo(scrolled + from.y - to.y);
    };
    return {
      move: press.shiftKey || press.ctrlKey || press.metaKey ? select : pan,
      click: () => click(from, press.ctrlKey || press.metaKey || press.shiftKey),
    };
  });
  canvas.addEventListener("dblclick", (press) => {
    const hit = session.state.measure ? null : hitAt(locate(canvas, press));
    if (hit?.stretch) session.frame(hit.stretch.range);
    else if (hit?.event !== undefined) session.jumpTo(hit.event);
  });
  canvas.addEventListener("wheel", wheel, { passive: false });
  canvas.addEventListener("pointermove", hover);
  canvas.addEventListener("pointerleave", () => (tooltip.hidden = true));
  session.watch(["view", "tab", "scroll"], () => (tooltip.hidden = true));
  return tooltip;
}
