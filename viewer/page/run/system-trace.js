import { lastAtMost } from "../data/bisect.js";
import { Listing } from "../data/listing.js";
import { hull } from "../data/recording.js";
import { Series } from "../data/series.js";
import { inflate, inflateJson, splitColumns } from "../data/unpack.js";
import { Bars } from "./bars.js";

/** @import { Part, Recording } from "../data/recording.js" */
/** @import { Interval } from "../data/types.js" */
/** @import { Column } from "../data/unpack.js" */
/** @import { Session } from "../ui/session.js" */
/** @import { Run } from "./report.js" */
/** @import { Pass, PlotEntry, Site } from "./types.js" */

/** @typedef {Session<SystemTrace>} RunSession */

/** @param {number} index which of the run's passes */
export async function loadRun(index) {
  /** @type {[Run, Pass, Uint8Array]} */
  const [run, pass, bytes] = await Promise.all([
    inflateJson("run"),
    inflateJson(`pass-${index}`),
    inflate(`pass-columns-${index}`),
  ]);
  return new SystemTrace(run, pass, splitColumns(bytes, pass.columns));
}

/** @param {Site} site */
export const isOnHost = ({ kind }) => kind === "call" || kind === "range";

/**
 * The key of the track that is an event's home: its queue, its copies' destination or its thread.
 * @param {Site} site
 */
export function homeKey({ process, kind, device, queue, thread }) {
  if (kind === "kernel") return `p${process}.d${device}.queue${queue}`;
  if (kind === "copy") return `p${process}.d${device ?? ""}.copies`;
  return kind === "memory" ? `p${process}.memory` : `p${process}.t${thread}.${kind}s`;
}

/**
 * The key of the track of its stream, on which a kernel or a copy is shown again.
 * @param {Site} site
 */
export function streamKey({ process, kind, stream }) {
  return stream !== null && (kind === "kernel" || kind === "copy") ? `p${process}.stream${stream}` : null;
}

/**
 * @param {PlotEntry} entry
 * @param {Record<string, Column>} columns
 */
function readPlot(entry, columns) {
  const starts = columns.point_start.accumulate(new Float64Array(entry.points));
  const lengths = columns.point_length.fill(new Float64Array(entry.points));
  const launches = columns.point_launch.accumulate(new Float64Array(entry.points));
  const values = columns.point_value.floats(entry.points);
  // A reading of one moment is drawn until the next.
  const ends = starts.map((start, at) =>
    Math.max(start + 1, lengths[at] ? start + lengths[at] : (starts[at + 1] ?? 0)),
  );
  return { ...entry, launches, series: new Series(starts, values, entry.kind === "level" ? null : ends) };
}

/**
 * The records of one pass of a run, unpacked. Its events go process by process, and in each by their starts.
 * @implements {Recording}
 */
export class SystemTrace {
  /** @type {Int32Array | undefined} */
  #calls;

  /**
   * @param {Run} run
   * @param {Pass} pass
   * @param {Record<string, Column>} columns
   */
  constructor(run, pass, columns) {
    this.run = run;
    this.pass = pass;
    this.id = pass.id;
    this.origin = pass.origin;
    this.selection = run.selection;
    /** What the report's own figures cover. */
    this.whole = run.selection ? "of the selection" : "of the whole run";
    this.listing = new Listing(run);
    let count = 0;
    this.processes = pass.processes.map((entry) => ({
      ...entry,
      first: count,
      end: (count += entry.events),
    }));
    const missing = this.processes
      .flatMap(({ left_out }) => left_out)
      .reduce((sum, { kept, all }) => sum + all - kept, 0);
    this.lacks =
      missing > 0 ? `${missing.toLocaleString("en-US")} later events did not fit and are not counted` : null;

    const time = columns.start.accumulate(new Float64Array(count));
    const duration = columns.duration.fill(new Float64Array(count));
    this.events = {
      count,
      time,
      duration,
      end: (/** @type {number} */ event) => time[event] + duration[event],
      name: columns.name.fill(new Uint32Array(count)),
      site: columns.site.fill(new Uint32Array(count)),
      facts: columns.facts.fill(new Uint32Array(count)),
      /** Of a kernel, its dispatch id; of a copy or an allocation, its bytes plus one, or 0. */
      number: columns.number.accumulate(new Float64Array(count)),
      /** 0 if unknown. */
      correlation: columns.correlation.accumulate(new Float64Array(count)),
    };
    this.plots = pass.plots.map((entry) => readPlot(entry, columns));
    this.traced = new Map(pass.traced);
    this.bars = this.#sortIntoTracks();
    this.bounds = this.home = hull([pass.span]);
  }

  #sortIntoTracks() {
    /** @type {Map<string, number[]>} */
    const tracks = new Map();
    const listOf = (/** @type {string} */ key) => tracks.get(key) ?? tracks.set(key, []).get(key) ?? [];
    const bySite = this.pass.sites.map((site) => [homeKey(site), streamKey(site) ?? []].flat().map(listOf));
    const { count, site } = this.events;
    for (let event = 0; event < count; event++) for (const list of bySite[site[event]]) list.push(event);
    return new Map([...tracks].map(([key, events]) => [key, new Bars(this.events, events)]));
  }

  /** @param {number} event */
  siteOf(event) {
    return this.pass.sites[this.events.site[event]];
  }

  /** For each event on a device, the call that caused it; otherwise -1. */
  get calls() {
    if (this.#calls) return this.#calls;
    const { count, correlation } = this.events;
    const calls = (this.#calls = new Int32Array(count).fill(-1));
    if (!this.pass.sites.some(isOnHost)) return calls;
    for (const { first, end } of this.processes) {
      /** @type {Map<number, number>} */
      const byId = new Map();
      for (let event = first; event < end; event++)
        if (!isOnHost(this.siteOf(event))) byId.set(correlation[event], -1);
      byId.delete(0);
      for (let event = first; event < end; event++)
        if (byId.has(correlation[event]) && isOnHost(this.siteOf(event))) byId.set(correlation[event], event);
      for (let event = first; event < end; event++)
        if (!isOnHost(this.siteOf(event))) calls[event] = byId.get(correlation[event]) ?? -1;
    }
    return calls;
  }

  /**
   * The kernels, copies and allocations that a call caused.
   * @param {number} call
   */
  workOf(call) {
    const work = [];
    for (let at = this.calls.indexOf(call); at >= 0; at = this.calls.indexOf(call, at + 1)) work.push(at);
    return work;
  }

  /**
   * The ranges or the calls that an event lies in, the outermost first. A kernel lies where its call does.
   * @param {number} event
   * @param {("range" | "call")[]} kinds
   */
  enclosing(event, kinds) {
    const inner = isOnHost(this.siteOf(event)) ? event : this.calls[event];
    if (inner < 0) return [];
    const site = this.siteOf(inner);
    const outer = kinds.flatMap((kind) => this.bars.get(homeKey({ ...site, kind }))?.around(inner) ?? []);
    if (inner !== event && kinds.some((kind) => kind === site.kind)) outer.push(inner);
    return outer.sort((a, b) => a - b);
  }

  /** @param {number} event */
  linkOf(event) {
    const other = isOnHost(this.siteOf(event)) ? this.calls.indexOf(event) : this.calls[event];
    return other < 0 ? null : other;
  }

  rowIndexOf() {
    return -1;
  }

  costsIn() {
    return null;
  }

  /** @param {number} event */
  textOf(event) {
    return this.pass.names[this.events.name[event]];
  }

  /** @param {number} event */
  ownerOf(event) {
    return homeKey(this.siteOf(event));
  }

  /**
   * @param {string} owner
   * @param {number} time
   */
  eventOf(owner, time) {
    const event = this.bars.get(owner)?.near(time);
    return event !== undefined && this.events.time[event] === time ? event : null;
  }

  /**
   * @param {number} event
   * @returns {Interval[]}
   */
  spansOf(event) {
    return [[this.events.time[event], this.events.end(event)]];
  }

  /**
   * @param {number} event
   * @returns {Interval}
   */
  closeUp(event) {
    const margin = Math.max(1000, 2 * this.events.duration[event]);
    return [this.events.time[event] - margin, this.events.end(event) + margin];
  }

  /**
   * @param {Part} part
   * @param {(event: number) => void} visit
   */
  forEachEvent({ range }, visit) {
    for (let { first, end } of this.processes) {
      if (range) [first, end] = range.map((edge) => lastAtMost(this.events.time, edge - 1, first, end) + 1);
      for (let event = first; event < end; event++) visit(event);
    }
  }
}
