import { fromTo } from "../ui/clock.js";
import { button, fill, make, swatch } from "../ui/dom.js";

/** @import { Child } from "../ui/dom.js" */
/** @import { Session } from "../ui/session.js" */

/**
 * The timeline's controls.
 * @param {Session} session
 * @param {Child[]} controls those that only this kind of recording has
 */
export function toolbar(session, controls) {
  const measure = button(
    { title: "Measure between two points or events (M)" },
    () => session.toggleMeasuring(),
    "Measure",
  );
  const measured = make("output", "measured");
  session.watch(["measure"], () => {
    const marks = session.state.measure;
    measure.ariaPressed = String(marks !== null);
    if (marks?.length === 2) measured.textContent = session.clock.length(Math.abs(marks[1] - marks[0]));
    else if (marks)
      measured.textContent = marks.length ? "click the second point" : "click a point or an event";
    else measured.textContent = "";
  });
  const unhide = button("restore", () => session.set({ hidden: [] }));
  const reset = button("restore", () => session.set({ moved: [], heights: [] }), "Reset order and heights");
  session.watch(["hidden", "moved", "heights"], () => {
    const { hidden, moved, heights } = session.state;
    unhide.textContent = `Show ${hidden.length} hidden`;
    unhide.hidden = hidden.length === 0;
    reset.hidden = moved.length + heights.length === 0;
  });
  return make(
    "div",
    "bar",
    button({ "aria-label": "Zoom in", title: "Zoom in (W)" }, () => session.zoom(0.5), "+"),
    button({ "aria-label": "Zoom out", title: "Zoom out (S)" }, () => session.zoom(2), "−"),
    button({ title: "Show all (0)" }, () => session.show(session.trace.home), "All"),
    ...controls,
    measure,
    measured,
    unhide,
    reset,
  );
}

/**
 * The selected range, shown wherever it filters.
 * @param {Session} session
 */
export function rangeChip(session) {
  const chip = make("span", "range-chip");
  session.watch(["range", "wave"], () => {
    const { range, wave } = session.state;
    chip.hidden = !range;
    if (!range) return;
    const text = `Range ${fromTo(session.clock, range)}${wave && ` of ${wave}`}`;
    fill(chip, [
      button({ class: "link", title: `${text}. Zoom to it (F)` }, () => session.frame(range), text),
      button({ class: "link", "aria-label": "Clear the range" }, () => session.clearRange(), "×"),
    ]);
  });
  return chip;
}

/**
 * One colour of a legend.
 * @param {string} colour
 * @param {string} label
 */
export const legendEntry = (colour, label) => make("span", {}, swatch(colour), label);
