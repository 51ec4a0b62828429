import { overlap } from "../data/recording.js";
import { card, notice, tile } from "../ui/cards.js";
import { definitions, fill, make, prose } from "../ui/dom.js";
import { counted, percent, whole } from "../ui/format.js";
import { rangeBudget } from "../waves/describe.js";
import { budgetCard } from "./budget.js";
import { findingsCard, hotspotsCard, linesCard, loopsCard, typicalCard, waitsCard } from "./lists.js";

/** @import { Focus, Report } from "../data/report.js" */
/** @import { Embedded } from "../data/types.js" */
/** @import { WaveSession } from "../waves/describe.js" */

const COVERED = "The summary and the code's costs count them; the table, the search and a range do not.";

/**
 * The report, as charts.
 * @param {WaveSession} session
 */
export function summary(session) {
  const { report, headline, facts, embedded, selection } = session.trace.dispatch;
  const { focus } = report;
  const unit = typeof focus?.loop_id === "number" ? "iteration" : "wave";
  const warnings = report.coverage.warnings.map(notice);
  const budgets = [
    focus?.pipe_budget &&
      budgetCard(session, focus.pipe_budget, {
        name: "pipe",
        title: "What the matrix pipe did, or waited for",
        note: `cycles per ${unit}, modelled`,
      }),
    focus &&
      budgetCard(session, focus.wave_budget, {
        name: "wave",
        title: "What a wave did",
        note: `cycles per ${unit}`,
      }),
  ].filter(Boolean);
  return make(
    "div",
    "summary",
    make("p", "bound", ...prose(report.bound.summary)),
    report.bound.disagreement && make("p", "notice", ...prose(report.bound.disagreement)),
    selection &&
      make(
        "p",
        "notice covers",
        `Every figure covers only ${selection}, except occupancy and the loops' trips.`,
      ),
    make("div", "headline", ...headline.slice(1).map((line) => make("p", {}, ...prose(line)))),
    ...warnings,
    leftOut(embedded),
    rangeCard(session),
    focus && tiles(session, report, focus, unit),
    make(
      "div",
      "cards",
      budgets[0],
      focus && findingsCard(session, report, unit),
      budgets[1],
      hotspotsCard(session, report),
      linesCard(session, report),
      focus?.typical && typicalCard(session, focus.typical, unit),
      waitsCard(session, report),
      loopsCard(session, report),
      card("facts", "GPU, grid and options", "", definitions(facts)),
    ),
  );
}

/**
 * @param {WaveSession} session
 * @param {Report} report
 * @param {Focus} focus
 * @param {string} unit
 */
function tiles({ trace }, { matrix, occupancy, coverage, loops, selection }, focus, unit) {
  const { mean, p5, p50, p95 } = focus.cycles;
  const { instructions, waves } = selection ?? coverage;
  const loop = loops.find(({ id }) => id === focus.loop_id);
  const inLoop =
    typeof loop?.matrix_utilization === "number" ? `${percent(loop.matrix_utilization)} in the loop; ` : "";
  const limit = occupancy.limit === null ? "limit unknown" : `at most ${occupancy.limit}`;
  return make(
    "div",
    "tiles",
    tile(
      `Cycles per ${selection && unit === "wave" ? "chosen part of a wave" : unit}`,
      whole(mean),
      `p5 ${whole(p5)}, median ${whole(p50)}, p95 ${whole(p95)}`,
    ),
    matrix &&
      tile(
        "Matrix pipe busy",
        matrix.utilization === null ? "unknown" : percent(matrix.utilization),
        `${inLoop}modelled`,
      ),
    loop &&
      tile(
        selection ? "Chosen time in the loop" : "Time in the loop",
        percent(loop.share),
        trace.loopLabel(loop.id),
      ),
    tile(
      "Waves per SIMD",
      whole(occupancy.observed_peak),
      selection ? `${limit}; in the whole trace` : limit,
    ),
    tile(
      selection ? "Instructions chosen" : "Instructions traced",
      whole(instructions),
      `in ${counted(waves, "wave")}; a barrier counts once`,
    ),
  );
}

/** @param {Embedded} embedded */
function leftOut({ waves, instructions, embedded_instructions, waves_left_out, tracks_left_out }) {
  const parts = [
    waves_left_out.length > 0 &&
      `The timeline holds ${whole(embedded_instructions)} of ${whole(instructions)} instructions: ` +
        `${whole(waves_left_out.length)} of ${counted(waves, "wave")} did not fit whole.`,
    tracks_left_out > 0 && `${counted(tracks_left_out, "occupancy or counter track")} did not fit.`,
  ].filter(Boolean);
  if (parts.length === 0) return null;
  return make(
    "details",
    "notice left-out",
    make("summary", {}, `${parts.join(" ")} ${COVERED}`),
    make("p", {}, "To see another part, make a page with --launch, --dispatch-id, --wave or --cycles."),
    make("p", "code", waves_left_out.join(" ")),
  );
}

/** @param {WaveSession} session */
function rangeCard(session) {
  const element = make("section", "card range-budget");
  session.watch(["range", "wave", "tab"], () => {
    const { range, tab } = session.state;
    element.hidden = !range;
    if (!range || tab !== "summary") return;
    const hint = make(
      "p",
      "hint",
      `The cards below are of ${session.trace.selection ?? "the whole trace"}. For their figures in this range, run `,
      make("code", {}, reportCommand(session, range)),
    );
    fill(element, [...rangeBudget(session, range), hint]);
  });
  return element;
}

/**
 * The command that explains a range, within the page's own selection.
 * @param {WaveSession} session
 * @param {import("../data/types.js").Interval} range
 */
function reportCommand({ trace, state }, range) {
  const { base, waves, cycles } = trace.dispatch.command;
  const [from, to] = overlap(range, cycles ?? [0, Infinity]) ?? range;
  const wave = state.wave || waves;
  return `${base}${wave && ` --wave ${wave}`} --cycles ${from}-${to}`;
}
