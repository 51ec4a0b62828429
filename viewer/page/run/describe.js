// What hovering and the details pane say of a call, a range, a launch or a copy.

import { button, definitions, make } from "../ui/dom.js";
import { counted, metric, shortened, whole } from "../ui/format.js";
import { isOnHost } from "./system-trace.js";

/** @import { Child } from "../ui/dom.js" */
/** @import { Facts } from "../ui/presentation.js" */
/** @import { RunSession } from "./system-trace.js" */

const LISTED_WORK = 20;

/**
 * @param {RunSession} session
 * @param {number} event
 * @returns {Facts}
 */
export function describeEvent({ trace, clock }, event) {
  const { time, duration, number } = trace.events;
  const { kind, device, queue, stream, thread } = trace.siteOf(event);
  const bytes = kind === "copy" || kind === "memory" ? number[event] - 1 : -1;
  const rate =
    kind === "copy" && duration[event] > 0 ? `, ${metric((1e9 * bytes) / duration[event], "B/s")}` : "";
  const exact = duration[event] >= 1e6 ? ` (${whole(duration[event])} ns)` : "";
  return [
    ["Start", clock.moment(time[event])],
    ["Duration", clock.length(duration[event]) + exact],
    [kind === "copy" ? "To" : "On", device !== null && trace.pass.devices[device].name],
    ["Queue", queue !== null && String(queue)],
    ["Stream", stream !== null && String(stream)],
    ["Thread", String(thread)],
    ["Dispatch", kind === "kernel" && String(number[event])],
    ["Size", bytes >= 0 && counted(bytes, "byte") + rate],
  ];
}

/**
 * @param {RunSession} session
 * @param {number} event
 * @returns {Child[]}
 */
export function eventDetails(session, event) {
  const { trace, clock } = session;
  const { time, correlation, facts } = trace.events;
  const site = trace.siteOf(event);
  const process = trace.processes[site.process];
  const link = (/** @type {number} */ other) =>
    button(
      { class: "link code", title: trace.textOf(other) },
      () => session.jumpTo(other),
      shortened(trace.textOf(other), 80),
    );
  const [call, dispatch] = [trace.calls[event], trace.traced.get(event)];
  const work = isOnHost(site) ? trace.workOf(event) : [];
  const enclosing = trace.enclosing(event, ["range", "call"]).filter((other) => other !== call);
  const recorded = /** @type {Facts} */ (JSON.parse(trace.pass.facts[facts[event]]));
  const counters = launchCounters(session, event);
  return [
    make("h3", "code long", trace.textOf(event)),
    dispatch !== undefined &&
      button({ title: "Also O" }, () => session.openDispatch(dispatch), "Open its waves"),
    definitions([
      ...describeEvent(session, event),
      ["Called by", call >= 0 && link(call)],
      ["Call to start", call >= 0 && clock.length(time[event] - time[call])],
      ["Caused", work.length > 0 && make("div", "frames", ...work.slice(0, LISTED_WORK).map(link))],
      ["", work.length > LISTED_WORK && `and ${whole(work.length - LISTED_WORK)} more`],
      ["Inside", enclosing.length > 0 && make("div", "frames enclosing", ...enclosing.map(link))],
      ["Process", process.label],
      ["Correlation", correlation[event] !== 0 && String(correlation[event])],
      ["Timestamp", String(BigInt(trace.pass.nodes[process.node].zero) + BigInt(time[event]))],
    ]),
    ...(recorded.length > 0
      ? [site.kind === "call" && make("h4", {}, "Arguments"), definitions(recorded)]
      : []),
    ...(counters.length > 0 ? [make("h4", {}, "Counters"), definitions(counters)] : []),
  ];
}

/**
 * @param {RunSession} session
 * @param {number} event
 * @returns {Facts}
 */
function launchCounters({ trace }, event) {
  const site = trace.siteOf(event);
  if (site.kind !== "kernel") return [];
  return trace.plots.flatMap(({ process, kind, name, launches, series }) => {
    const at =
      kind === "launch" && process === site.process ? launches.indexOf(trace.events.number[event]) : -1;
    return at < 0 ? [] : [[name, series.values[at].toLocaleString("en-US")]];
  });
}
