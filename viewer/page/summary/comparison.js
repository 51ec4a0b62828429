import { button, make, swatch, table } from "../ui/dom.js";
import { tenths } from "../ui/format.js";
import { bar, card, lineName, notice } from "./parts.js";

/** @import { Change, Diff, GroupChange } from "../data/report.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Session } from "../ui/session.js" */

/** @typedef {Change & {label: Child, colour: string}} Line */

/**
 * The diff's verdict, and its changes as pairs of bars.
 * @param {Diff} diff
 * @param {string[]} verdict
 * @param {Session[]} sessions before and after
 */
export function comparison(diff, [heading, ...reasons], sessions) {
  const labels = new Map(sessions[0].trace.dispatch.classes.map(({ name, label }) => [name, label]));
  /** @type {(change: Change, colour: string, text: string) => Line} */
  const line = (change, colour, text) => ({
    ...change,
    colour,
    label: make("span", {}, swatch(colour), text),
  });
  const classes = diff.classes.map((change) =>
    line(change, change.class, labels.get(change.class) ?? change.class),
  );
  const groups = diff.groups.map((group) => {
    const text = `${lineName(group.source)} ${group.mnemonic ?? ""}`;
    return {
      ...group,
      colour: group.class,
      label: button("link code", () => visitGroup(sessions, group), text),
    };
  });
  const moved = diff.moved_to.map((name) => labels.get(name)).join("; ");
  const note = `${diff.basis.replaceAll("_", " ")}; before is pale`;
  const subject = diff.matrix ? "What the matrix pipe did, or waited for (modelled)" : "What a wave did";
  const budget = [...classes, ...(diff.matrix ? [line(diff.matrix, "matrix", "busy")] : [])];
  return make(
    "div",
    "comparison",
    make(
      "div",
      "tile verdict",
      make("strong", diff.verdict === "slower" ? "worse" : "", heading),
      ...[...reasons, moved && `Part of the stall moved to: ${moved}.`].map((text) =>
        make("span", "hint", text),
      ),
    ),
    ...diff.warnings.map(notice),
    make(
      "div",
      "cards",
      card("classes", subject, note, changes(diff, budget)),
      card("groups", "The largest changes", note, changes(diff, groups)),
    ),
  );
}

/**
 * @param {Diff} diff
 * @param {Line[]} lines
 */
function changes({ basis }, lines) {
  const figure =
    basis === "cycles_per_matrix_cycle" ? (/** @type {number} */ value) => value.toFixed(3) : tenths;
  const peak = Math.max(...lines.flatMap(({ before, after }) => [before, after]));
  const rows = lines.map(({ label, colour, before, after, change }) => [
    label,
    make("span", "pair", bar(before / peak, colour), bar(after / peak, colour)),
    figure(before),
    figure(after),
    make(
      "span",
      change > 0 && colour !== "matrix" ? "worse" : "",
      `${change > 0 ? "+" : change < 0 ? "−" : ""}${figure(Math.abs(change))}`,
    ),
  ]);
  return table(
    "",
    [
      ["", "wide"],
      ["", "chart"],
      ["Before", "number"],
      ["After", "number"],
      ["Change", "number"],
    ],
    rows,
  );
}

/**
 * Selects the group's costliest instruction on each side that has one.
 * @param {Session[]} sessions
 * @param {GroupChange} group
 */
function visitGroup(sessions, { source, mnemonic }) {
  for (const session of sessions) {
    const { trace } = session;
    const members = trace.dispatch.code.filter(
      (row) => (!source || trace.placeOf(row) === lineName(source)) && row.text.split(" ")[0] === mnemonic,
    );
    const [costliest] = members.sort((a, b) => b.cycles - a.cycles);
    session.selectRow(costliest ? trace.dispatch.code.indexOf(costliest) : null);
  }
  sessions[0].openTab("code");
}
