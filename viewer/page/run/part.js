// What the summary's rankings count: the whole run as the report has it, or a part, from the page's events.

import { quoted } from "../events/filter.js";
import { groupEvents } from "../events/query.js";
import { fromTo } from "../ui/clock.js";
import { inRangeNamed } from "./fields.js";

/** @import { Predicate } from "../events/query.js" */
/** @import { Durations } from "./report.js" */
/** @import { RunSession } from "./system-trace.js" */

/** @typedef {Durations & {name: string, count: number, share: number | null}} Total */

/** The part of a run that the user has chosen: a GPU, a ROCTx range, a range of time, or several of these. */
export class Part {
  /** @param {RunSession} session */
  constructor(session) {
    const { trace, state, clock } = session;
    const device = state.gpu ? trace.pass.devices[Number(state.gpu)] : undefined;
    const isWithin = state.within ? inRangeNamed(trace, state.within) : null;
    const words = [
      device && `on ${device.name}`,
      isWithin && `inside ${state.within}`,
      state.range && `that start from ${fromTo(clock, state.range)}`,
    ].filter(Boolean);
    this.session = session;
    this.isWhole = words.length === 0;
    this.words = this.isWhole ? trace.whole : words.join(", ") + (trace.lacks ? `; ${trace.lacks}` : "");
    /** For what is always counted from the page's events. */
    this.wordsOfEvents = this.isWhole
      ? `in this timeline${trace.lacks ? `; ${trace.lacks}` : ""}`
      : this.words;
    /** @type {Predicate} */
    this.holds = (event) =>
      (!device || trace.siteOf(event).device === Number(state.gpu)) && (!isWithin || isWithin(event));
    /** The same as a filter of the event table. */
    this.filters = [
      device && `gpu is ${quoted(device.name)}`,
      isWithin && `range = ${quoted(state.within)}`,
    ].filter(Boolean);
  }

  /** @returns {Total[]} */
  kernels() {
    const { kernels } = this.session.trace.run.report;
    return this.isWhole ? kernels.map((kernel) => ({ ...kernel, count: kernel.launches })) : this.#sum(true);
  }

  /**
   * Calls, ranges, copies and allocations.
   * @returns {Total[]}
   */
  others() {
    if (!this.isWhole) return this.#sum(false);
    const { calls, copies, allocations } = this.session.trace.run.report;
    return [...calls.map((call) => ({ ...call, count: call.calls })), ...copies, ...allocations]
      .map((total) => ({ ...total, share: null }))
      .sort((a, b) => (b.total_ns ?? 0) - (a.total_ns ?? 0));
  }

  /** @param {boolean} ofKernels */
  #sum(ofKernels) {
    const { trace } = this.session;
    const groups = groupEvents(
      this.session,
      (event) => (trace.siteOf(event).kind === "kernel") === ofKernels && this.holds(event),
      { value: (event) => trace.events.name[event] },
    ).sort((a, b) => b.total - a.total);
    const all = groups.reduce((sum, { total }) => sum + total, 0);
    return groups.map(({ key, count, total, mean, min, max }) => ({
      name: trace.pass.names[key],
      count,
      share: ofKernels && all > 0 ? total / all : null,
      total_ns: total,
      mean_ns: mean,
      min_ns: min,
      max_ns: max,
    }));
  }

  /**
   * Opens the event table on those with a name, the longest first.
   * @param {string} name
   */
  list(name) {
    const filter = [`name = ${quoted(name)}`, ...this.filters].join(" and ");
    this.session.set({ filter, group: "", sort: "-duration" });
    this.session.openTab("events");
  }
}
