// What a page can show, one at a time: a pass of the run, a dispatch, or two dispatches side by side.

import { equaliseExtents, loadTrace } from "../data/trace.js";
import { runPresentation } from "../run/presentation.js";
import { loadRun } from "../run/system-trace.js";
import { comparison } from "../summary/comparison.js";
import { kernelCards } from "../summary/kernels.js";
import { wavePresentation, waveSession } from "../waves/presentation.js";
import { NANOSECONDS, TICKS } from "./clock.js";
import { button, make } from "./dom.js";
import { shortened } from "./format.js";
import { Session } from "./session.js";

/** @import { Comparison, Overview } from "../data/types.js" */
/** @import { Child } from "./dom.js" */
/** @import { Presentation } from "./presentation.js" */
/** @import { Navigation } from "./session.js" */

/**
 * @typedef {object} Subject
 * @property {string} kind with `index`, its parameter in the address
 * @property {number} index
 * @property {string} title
 * @property {string} label tells it from the page's others
 * @property {(navigation: Navigation, open: Opener) => Promise<Loaded>} load
 */

/** @typedef {(kind: string, index: number) => void} Opener */
/** @typedef {{session: Session, presentation: Presentation, place: string}} Side */
/** @typedef {{sides: Side[], preface: Child[]}} Loaded the preface stands above the sides' summaries */

const LONGEST_NAME = 70;

/**
 * @param {Overview} overview
 * @returns {{subjects: Subject[], first: Subject}}
 */
export function subjectsOf(overview) {
  if (overview.comparison) {
    const subjects = pairs(overview, overview.comparison);
    return { subjects, first: subjects[0] };
  }
  const [ofRun, ofWaves] = [passes(overview), dispatches(overview)];
  const first = overview.run?.comes_first ? ofRun[0] : ofWaves[overview.kernels[0].costliest];
  return { subjects: [...ofRun, ...ofWaves], first };
}

/**
 * @param {Overview} overview
 * @returns {Subject[]}
 */
function passes({ run, dispatches }) {
  return (run?.passes ?? []).map(({ label }, index) => ({
    kind: "pass",
    index,
    title: run?.title ?? "",
    label,
    async load(navigation) {
      const trace = await loadRun(index);
      const { kernels, explained_kernel } = trace.run.report;
      const kernel = Math.max(
        0,
        kernels.findIndex(({ name }) => name === explained_kernel),
      );
      const session = new Session(trace, trace.pass.is_in_ticks ? TICKS : NANOSECONDS, navigation, {
        kernel,
      });
      return {
        sides: [{ session, presentation: runPresentation(session, dispatches), place: label }],
        preface: [],
      };
    },
  }));
}

/**
 * @param {Overview} overview
 * @returns {Subject[]}
 */
function dispatches(overview) {
  return overview.dispatches.map(({ kernel, place }, index) => ({
    kind: "dispatch",
    index,
    title: kernel,
    label: `${place}: ${shortened(kernel, LONGEST_NAME)}`,
    async load(navigation, open) {
      const session = waveSession(await loadTrace(index), navigation);
      const { run, dispatches } = overview;
      const preface = [
        run &&
          make(
            "p",
            {},
            button("link", () => open("pass", 0), "‹ The whole run"),
          ),
        !run?.comes_first && dispatches.length > 1 && kernelCards(overview, index, navigation.openDispatch),
      ];
      return { sides: [{ session, presentation: wavePresentation(session), place }], preface };
    },
  }));
}

/**
 * @param {Overview} overview
 * @param {Comparison} compared
 * @returns {Subject[]}
 */
function pairs({ dispatches }, compared) {
  const kernels = compared.pairs.map((_, index) => dispatches[2 * index + 1].kernel);
  return kernels.map((kernel, index) => ({
    kind: "pair",
    index,
    title: kernel,
    label: `${index + 1} of ${kernels.length}: ${shortened(kernel, LONGEST_NAME)}`,
    async load(navigation, open) {
      const traces = await Promise.all([2 * index, 2 * index + 1].map(loadTrace));
      equaliseExtents(traces);
      const sessions = traces.map((trace) => waveSession(trace, navigation));
      return {
        sides: sessions.map((session, side) => ({
          session,
          presentation: wavePresentation(session),
          place: dispatches[2 * index + side].place,
        })),
        preface: [comparison({ ...compared, kernels }, index, sessions, (other) => open("pair", other))],
      };
    },
  }));
}
