import { make, prose } from "../ui/dom.js";
import { Costs } from "./costs.js";
import { IsaPane } from "./isa.js";
import { SourcePane } from "./source.js";

/**
 * Source beside ISA, opened at the costliest line. Selecting in one marks the other, and the timeline.
 * @param {import("../ui/session.js").Session} session
 * @param {string} noCode why there is none, if there is none
 */
export function codePanes(session, noCode) {
  const { code, files } = session.trace.listing;
  if (code.length === 0) return make("section", "code-panes", make("p", "notice", ...prose(noCode)));
  const costs = new Costs(session);
  const isa = new IsaPane(session, costs);
  const source = new SourcePane(session, costs, (line) => {
    const row = isa.costliestRow(line);
    if (row >= 0) session.jumpToRow(row);
  });
  const line = costs.ranking[0]?.frame;
  isa.list.reveal(Math.max(0, line ? isa.costliestRow(line) : costs.rows.indexOf(costs.rowPeak)));
  if (files.length > 0) source.show(line ?? [0, 1]);

  const panes = [isa, source];
  session.watch(["range", "wave", "cost"], () => {
    const costs = new Costs(session);
    panes.forEach((pane) => pane.shade(costs));
  });
  session.watch(["row", "line"], () => panes.forEach((pane) => pane.followSelection()));
  session.watch(["range", "wave", "cost", "search", "row", "line"], () =>
    panes.forEach(({ list }) => list.draw()),
  );
  return make("section", "code-panes", source.element, isa.element);
}
