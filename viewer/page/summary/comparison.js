import { mnemonicOf } from "../data/listing.js";
import { button, make, prose, swatch, table } from "../ui/dom.js";
import { bar, card, lineName, notice } from "../ui/cards.js";
import { roughly } from "../ui/clock.js";
import { distinct, tenths, whole } from "../ui/format.js";

/** @import { Change, Diff, GroupChange, RunDiff } from "../data/report.js" */
/** @import { Comparison } from "../data/types.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { WaveSession } from "../waves/describe.js" */

/** @typedef {Change & {label: Child, colour: string}} Line */

/**
 * The diff's verdict on one kernel, its changes as pairs of bars, and what it says of the other kernels.
 * @param {Comparison & {kernels: string[]}} compared
 * @param {number} index which of its pairs
 * @param {WaveSession[]} sessions before and after
 * @param {(index: number) => void} open
 */
export function comparison(compared, index, sessions, open) {
  const { diff, verdict } = compared.pairs[index];
  const [heading, ...reasons] = verdict;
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
  /** @type {(group: GroupChange) => Line} */
  const groupLine = (group) => {
    const text = [lineName(group.source), group.mnemonic].filter(Boolean).join(" ") || "no line";
    const label = button("link code", () => visitGroup(sessions, diff, group), text);
    return { ...group, colour: group.class, label };
  };
  const loops = diff.loops.map(({ header_pcs, trips, cycles_per_iteration }) =>
    line(
      cycles_per_iteration,
      "work",
      `${header_pcs.join(" and ")}; ${whole(trips.before)} and ${whole(trips.after)} trips`,
    ),
  );
  const figure =
    diff.basis === "cycles_per_matrix_cycle" ? (/** @type {number} */ value) => value.toFixed(3) : tenths;
  const moved = diff.moved_to.map((name) => labels.get(name)).join("; ");
  const note = `${diff.basis.replaceAll("_", " ")}; before is pale`;
  const subject = diff.matrix ? "What the matrix pipe did, or waited for (modelled)" : "What a wave did";
  const budget = [...classes, ...(diff.matrix ? [line(diff.matrix, "matrix", "busy")] : [])];
  return make(
    "div",
    "comparison",
    compared.run && runCard(compared.run),
    kernelsCard(compared, index, open),
    make(
      "div",
      "tile verdict",
      make("strong", diff.verdict === "slower" ? "worse" : "", heading),
      ...[...reasons, moved && `Part of the stall moved to: ${moved}.`].map((text) =>
        make("span", "hint", ...prose(text)),
      ),
    ),
    ...diff.warnings.map(notice),
    make(
      "div",
      "cards",
      budget.length > 0 && card("classes", subject, note, changes(figure, budget)),
      diff.lines.length > 0 &&
        card("by-line", "By source line", note, changes(figure, diff.lines.map(groupLine))),
      diff.groups.length > 0 &&
        card("groups", "The largest changes", note, changes(figure, diff.groups.map(groupLine))),
      loops.length > 1 && card("paired", "Paired loops", "cycles per iteration", changes(tenths, loops)),
    ),
    make(
      "details",
      "card as-text",
      make("summary", {}, "All that diff prints"),
      make("pre", "code", compared.text),
    ),
  );
}

/** @param {RunDiff} run */
function runCard({ total_ns, idle_ns, kernels }) {
  const names = distinct(
    kernels.map(({ name }) => name),
    80,
  );
  const lines = [
    { ...total_ns, label: "All kernels", colour: "state-exec" },
    ...(idle_ns ? [{ ...idle_ns, label: "Recurring gaps between launches", colour: "gap" }] : []),
    ...kernels.flatMap(({ total_ns, verdict }, at) =>
      total_ns
        ? [{ ...total_ns, label: `${names[at]}: ${verdict.replaceAll("_", " ")}`, colour: "work" }]
        : [],
    ),
  ];
  const note = "total time, the greatest changes; a verdict is on the mean launch; before is pale";
  return card("run-change", "The whole run", note, changes(roughly, lines));
}

/**
 * @param {Comparison & {kernels: string[]}} compared
 * @param {number} current
 * @param {(index: number) => void} open
 */
function kernelsCard({ pairs, kernels, only_before, only_after }, current, open) {
  const names = distinct([...kernels, ...only_before, ...only_after], 80);
  if (names.length < 2) return null;
  const rows = names.map((name, index) => {
    if (index >= pairs.length)
      return [name, `Traced only ${index < pairs.length + only_before.length ? "before" : "after"}`];
    const attributes = { class: "link", title: kernels[index], "aria-current": index === current };
    const { diff, verdict } = pairs[index];
    return [
      button(attributes, () => open(index), name),
      make("span", diff.verdict === "slower" ? "worse" : "", verdict[0]),
    ];
  });
  const listing = table("", [["Kernel", "wrapped"], ["Verdict"]], rows);
  return card(
    "compared",
    "Traced kernels",
    "the one in bold is shown below",
    make("div", "scroller", listing),
  );
}

/**
 * @param {(value: number) => string} figure
 * @param {Line[]} lines
 */
function changes(figure, lines) {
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
      ["", "wrapped"],
      ["", "chart"],
      ["Before", "number"],
      ["After", "number"],
      ["Change", "number"],
    ],
    rows,
  );
}

/**
 * Selects the group's costliest instruction in the compared loop, on each side that has one.
 * @param {WaveSession[]} sessions
 * @param {Diff} diff
 * @param {GroupChange} group
 */
function visitGroup(sessions, diff, { source, mnemonic }) {
  [diff.before, diff.after].forEach(({ header_pc }, side) => {
    const { trace } = sessions[side];
    const { code, fileNames } = trace.listing;
    // The sides may have been built in different folders.
    const isAtLine = (/** @type {import("../data/types.js").Frame | null} */ frame) =>
      source
        ? frame?.[1] === source.line &&
          fileNames[frame[0]].split("/").at(-1) === source.path.split("/").at(-1)
        : frame === null || diff.lines.length === 0;
    const members = code.filter(
      (row) =>
        isAtLine(row.source) &&
        (mnemonic === null || mnemonicOf(row) === mnemonic) &&
        (header_pc === null || trace.isInLoop(row, header_pc)),
    );
    const [costliest] = members.sort((a, b) => b.cycles - a.cycles);
    sessions[side].selectRow(costliest ? code.indexOf(costliest) : null);
  });
  sessions[0].openTab("code");
}
