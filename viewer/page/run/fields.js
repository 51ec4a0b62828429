// The event table of a run.

import { bestMatches, parseNumber, plain } from "../data/match.js";
import { briefName } from "./names.js";

/** @import { Field, Table } from "../events/query.js" */
/** @import { RunSession, SystemTrace } from "./system-trace.js" */
/** @import { Site } from "./types.js" */

const KINDS = ["kernel", "copy", "memory", "range", "call"];
const SHOWN = "time duration kind name gpu queue stream thread dispatch";
const GROUPINGS = "name kind range gpu queue stream thread pid";

/**
 * The test for lying in a ROCTx range with that text, however deep. Null if there is no such text.
 * @param {SystemTrace} trace
 * @param {string} text
 */
export function inRangeNamed(trace, text) {
  const isNamed = trace.pass.names.map((name) => plain(name) === plain(text));
  if (!isNamed.includes(true)) return null;
  return (/** @type {number} */ event) =>
    trace.enclosing(event, ["range"]).some((range) => isNamed[trace.events.name[range]]);
}

/**
 * @param {RunSession} session
 * @returns {Table}
 */
export function runTable(session) {
  const { events, pass } = session.trace;
  const fields = runFields(session);
  /** @type {string[][] | undefined} */
  let names;
  return {
    fields,
    shown: SHOWN.split(" "),
    groupings: GROUPINGS.split(" "),
    example: "kind = kernel and duration > 100 us",
    unit: "ns",
    find(text) {
      const wanted = plain(text);
      const id = parseNumber(wanted);
      const isLaunch = (/** @type {number} */ event) =>
        events.number[event] === id && pass.sites[events.site[event]].kind === "kernel";
      if (id >= 0 && events.site.some((_, event) => isLaunch(event)))
        return { test: isLaunch, isWhole: true, isEmpty: false };
      names ??= pass.names.map((name) => [plain(name), plain(briefName(name))]);
      // What the page has cut out of a long name may be anything.
      const parts = wanted.split("…");
      const { matches, isWhole } = bestMatches(
        names,
        [([full]) => full === wanted, ([, brief]) => brief === wanted],
        (forms) => forms.some((name) => parts.every((part) => name.includes(part))),
      );
      return { test: (event) => matches[events.name[event]], isWhole, isEmpty: !matches.includes(true) };
    },
  };
}

/**
 * @param {RunSession} session
 * @returns {Map<string, Field>}
 */
function runFields({ trace, clock }) {
  const { events, pass } = trace;
  /** @type {(value: (site: Site) => number | null, texts?: string[]) => Field} */
  const ofSite = (value, texts) => {
    const bySite = Float64Array.from(pass.sites, (site) => value(site) ?? NaN);
    return { texts, value: (event) => bySite[events.site[event]] };
  };
  const kindOf = (/** @type {number} */ event) => trace.siteOf(event).kind;
  const innermostRange = (/** @type {number} */ event) => {
    const range = trace.enclosing(event, ["range"]).at(-1);
    return range === undefined ? pass.names.length : events.name[range];
  };
  /** @type {Record<string, Field>} */
  const fields = {
    time: { value: (event) => events.time[event], parse: clock.parse },
    duration: { value: (event) => events.duration[event], parse: clock.parse },
    kind: ofSite(({ kind }) => KINDS.indexOf(kind), KINDS),
    name: { texts: pass.names, brief: briefName, value: (event) => events.name[event] },
    range: {
      texts: [...pass.names, ""],
      value: innermostRange,
      meaning: (text) => inRangeNamed(trace, text),
    },
    gpu: {
      ...ofSite(({ device }) => device ?? pass.devices.length, [...pass.devices.map(({ name }) => name), ""]),
      meaning: (text) => onGpuNumbered(trace, text),
    },
    queue: ofSite(({ queue }) => queue),
    stream: ofSite(({ stream }) => stream),
    thread: ofSite(({ thread }) => thread),
    pid: ofSite(({ process }) => pass.processes[process].pid),
    dispatch: { value: (event) => (kindOf(event) === "kernel" ? events.number[event] : NaN) },
    correlation: { value: (event) => events.correlation[event] || NaN },
    bytes: {
      value: (event) =>
        kindOf(event) !== "kernel" && events.number[event] > 0 ? events.number[event] - 1 : NaN,
    },
  };
  return new Map(Object.entries(fields));
}

/**
 * Lets `gpu = 3` stand for GPU 3 of each node.
 * @param {SystemTrace} trace
 * @param {string} text
 */
function onGpuNumbered(trace, text) {
  if (!/^\d+$/.test(text)) return null;
  const isMeant = trace.pass.devices.map(({ name }) => name.match(/^GPU (\d+)/)?.[1] === text);
  return (/** @type {number} */ event) => isMeant[trace.siteOf(event).device ?? -1] === true;
}
