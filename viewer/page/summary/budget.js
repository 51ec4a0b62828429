import { bar, card } from "../ui/cards.js";
import { button, cssColour, make, styled, swatch, table } from "../ui/dom.js";
import { percent, tenths } from "../ui/format.js";
import { place, siteLink, visit } from "./sites.js";

/** @import { Budget, Site } from "../data/report.js" */
/** @import { WaveSession } from "../waves/describe.js" */

/** @typedef {{colour: string, label: string, cycles: number, site: Site | null}} Part */

/**
 * @param {WaveSession} session
 * @param {Budget} budget
 * @returns {Part[]}
 */
function partsOf({ trace: { dispatch } }, budget) {
  const labels = new Map(dispatch.classes.map(({ name, label }) => [name, label]));
  const parts = budget.classes.map(({ class: name, cycles, site }) => ({
    colour: name,
    label: labels.get(name) ?? name,
    cycles,
    site,
  }));
  if (budget.matrix_own === null) return parts;
  const row =
    dispatch.code.find(({ matrix, in_focus }) => matrix && in_focus) ??
    dispatch.code.find(({ matrix }) => matrix);
  const site = row
    ? {
        text: row.text,
        pc: row.pc ?? "",
        code_object: row.code_object ?? 0,
        source: row.source && { path: dispatch.files[row.source[0]].path, line: row.source[1] },
      }
    : null;
  return [
    { colour: "matrix", label: "busy", cycles: budget.matrix_own + (budget.matrix_others ?? 0), site },
    ...parts,
  ];
}

/**
 * A budget as one stacked bar, and as a bar for each of its parts.
 * @param {WaveSession} session
 * @param {Budget} budget
 * @param {{name: string, title: string, note: string}} heading
 */
export function budgetCard(session, budget, { name, title, note }) {
  const parts = partsOf(session, budget);
  const largest = Math.max(...parts.map(({ cycles }) => cycles));
  const stack = parts.map(({ colour, label, cycles, site }) => {
    const attributes = { title: `${label}: ${tenths(cycles)}`, tabindex: -1, disabled: !site };
    const share = cycles / budget.total;
    const segment = button(
      attributes,
      () => site && visit(session, site),
      share > 0.07 && `${Math.round(100 * share)}%`,
    );
    return styled(segment, { width: `${100 * share}%`, background: cssColour(colour) });
  });
  const rows = parts.map(({ colour, label, cycles, site }) => [
    site ? siteLink(session, site, swatch(colour), label) : make("span", {}, swatch(colour), label),
    bar(cycles / largest, colour),
    tenths(cycles),
    percent(cycles / budget.total),
    site && siteLink(session, site, place(site)),
  ]);
  return card(
    `budget ${name}`,
    title,
    note,
    make("div", "stack", ...stack),
    table(
      "",
      [[""], ["", "chart"], ["Cycles", "number"], ["Share", "number"], ["Most at", "where"]],
      [...rows, ["Total", "", tenths(budget.total), "", ""]],
    ),
  );
}
