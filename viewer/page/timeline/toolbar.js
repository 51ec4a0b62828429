import { STATES } from "../data/lane.js";
import { button, choice, fill, make, swatch } from "../ui/dom.js";
import { counted, interval } from "../ui/format.js";
import { KINDS } from "./palette.js";

/** @import { Session } from "../ui/session.js" */

/**
 * The timeline's controls.
 * @param {Session} session
 */
export function toolbar(session) {
  const { loops } = session.trace.dispatch;
  /** @type {[string, string][]} */
  const colourings = [
    ["states", "state"],
    ["causes", "cause"],
  ];
  const colouring = choice("Colour by", colourings, (colouring) => session.set({ colouring }));
  const loop = choice(
    "Loop",
    loops.map(({ id, label }) => [String(id), label]),
    (id) => session.set({ loop: Number(id) }),
  );
  const measure = button(
    { title: "Measure between two points or instructions (M)" },
    () => session.toggleMeasuring(),
    "Measure",
  );
  const measured = make("output", "measured");
  session.watch(["colouring", "loop", "measure"], () => {
    const marks = session.state.measure;
    colouring.select.value = session.state.colouring;
    loop.select.value = String(session.state.loop);
    measure.ariaPressed = String(marks !== null);
    const prompt = marks?.length ? "click the second point" : "click a point or an instruction";
    measured.textContent = !marks
      ? ""
      : marks.length === 2
        ? counted(Math.abs(marks[1] - marks[0]), "cycle")
        : prompt;
  });
  return make(
    "div",
    "bar",
    button({ "aria-label": "Zoom in", title: "Zoom in (W)" }, () => session.zoom(0.5), "+"),
    button({ "aria-label": "Zoom out", title: "Zoom out (S)" }, () => session.zoom(2), "−"),
    button({ title: "Show all waves (0)" }, () => session.show(session.trace.home), "All"),
    colouring.element,
    loops.length > 0 && loop.element,
    measure,
    measured,
  );
}

/**
 * The selected range, shown wherever it filters.
 * @param {Session} session
 */
export function rangeChip(session) {
  const chip = make("span", "range-chip");
  session.watch(["range"], () => {
    const { range } = session.state;
    chip.hidden = !range;
    if (!range) return;
    fill(chip, [
      button(
        { class: "link", title: "Zoom to the range (F)" },
        () => session.frame(range),
        `Range ${interval(range)}`,
      ),
      button({ class: "link", "aria-label": "Clear the range" }, () => session.set({ range: null }), "×"),
    ]);
  });
  return chip;
}

/**
 * The key to the colours at one level of detail.
 * @param {Session} session
 * @param {string} level `states`, `causes` or `instructions`
 */
export function legend({ trace }, level) {
  const entry = (/** @type {string} */ colour, /** @type {string} */ label) =>
    make("span", {}, swatch(colour), label);
  const zoomIn = make("span", "hint", "zoom in for instructions");
  if (level === "states") return [...STATES.slice(1).map((state) => entry(`state-${state}`, state)), zoomIn];
  const causes = trace.dispatch.classes.filter(({ seen }) => seen);
  if (level === "causes") return [...causes.map(({ name }) => entry(name, name)), zoomIn];
  const stalls = causes.filter(({ name }) => !["work", "start", "gap"].includes(name));
  return [
    ...KINDS.map(({ colour, label }) => entry(colour, label)),
    make("span", "stalls", make("span", "hint", "Stalls:"), ...stalls.map(({ name }) => entry(name, name))),
    make("span", "hint", "⤶ from a wait to its load"),
  ];
}
