import { bar, card } from "../ui/cards.js";
import { button, make, table } from "../ui/dom.js";
import { distinct, percent, whole } from "../ui/format.js";

/** @import { Overview } from "../data/types.js" */

/**
 * The top kernels and all dispatches of a page that has several.
 * @param {Overview} overview
 * @param {number} current
 * @param {(dispatch: number) => void} open
 */
export function kernelCards({ kernels, dispatches }, current, open) {
  /** @type {(index: number, text: string) => HTMLElement} */
  const link = (index, text) =>
    button({ class: "link", title: text, "aria-current": index === current }, () => open(index), text);
  const names = distinct(
    kernels.map(({ kernel }) => kernel),
    90,
  );
  const kernelRows = kernels.map(({ costliest, wave_cycles, dispatches: count }, at) => [
    link(costliest, names[at]),
    bar(wave_cycles / kernels[0].wave_cycles, "work"),
    whole(wave_cycles),
    whole(count),
  ]);
  const dispatchRows = dispatches.map(({ kernel, place, waves, cycles, unit, matrix_utilization }, index) => [
    link(index, place),
    kernel,
    whole(waves),
    cycles === null ? "–" : `${whole(cycles)} per ${unit}`,
    matrix_utilization === null ? "–" : percent(matrix_utilization),
  ]);
  const top = table(
    "",
    [
      ["Kernel", "wrapped"],
      ["", "chart"],
      ["Cycles", "number"],
      ["Dispatches", "number"],
    ],
    kernelRows,
  );
  const all = table(
    "",
    [[""], ["Kernel", "wide"], ["Waves", "number"], ["Cycles", "number"], ["Matrix", "number"]],
    dispatchRows,
  );
  return make(
    "div",
    "cards kernels",
    card("top-kernels", "Top kernels", "by the cycles of their traced waves", make("div", "scroller", top)),
    card("dispatches", "Dispatches", "the one in bold is shown below", make("div", "scroller", all)),
  );
}
