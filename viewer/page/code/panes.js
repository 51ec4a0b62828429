import { make } from "../ui/dom.js";
import { Costs } from "./costs.js";
import { IsaPane } from "./isa.js";
import { SourcePane } from "./source.js";

/**
 * Source beside ISA, opened at the costliest instruction. Selecting in one marks the other, and the timeline.
 * @param {import("../ui/session.js").Session} session
 */
export function codePanes(session) {
  const costs = new Costs(session);
  const isa = new IsaPane(session, costs);
  const source = new SourcePane(session, costs, (line) => {
    const row = isa.costliestRow(line);
    if (row >= 0) session.jumpToRow(row);
  });
  const { code, files } = session.trace.dispatch;
  const costliest = Math.max(0, costs.rows.indexOf(costs.rowPeak));
  isa.list.reveal(costliest);
  if (files.length > 0) source.show(code[costliest].frames.at(-1) ?? [0, 1]);

  session.watch(["range", "cost"], () => isa.shade((source.costs = new Costs(session))));
  session.watch(["row", "line"], () => [isa, source].forEach((pane) => pane.followSelection()));
  session.watch(["range", "cost", "search", "row", "line"], () =>
    [isa, source].forEach(({ list }) => list.draw()),
  );
  return make("section", "code-panes", source.element, isa.element);
}
