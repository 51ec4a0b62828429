// What hovering and the details pane say of an instruction and of a range.

import { fromTo } from "../ui/clock.js";
import { button, definitions, make, swatch, table } from "../ui/dom.js";
import { counted, percent, whole } from "../ui/format.js";

/** @import { Trace } from "../data/trace.js" */
/** @import { Interval } from "../data/types.js" */
/** @import { Facts } from "../ui/presentation.js" */
/** @import { Session } from "../ui/session.js" */

/** @typedef {Session<Trace>} WaveSession */

/**
 * @param {WaveSession} session
 * @param {number} event
 * @returns {Facts}
 */
export function describeEvent(session, event) {
  const { trace, state } = session;
  const { events, dispatch } = trace;
  const row = trace.rowOf(event);
  const cause = dispatch.classes[events.cause[event]];
  const iteration = trace.iterationOf(event, state.loop);
  const stalled = make("span", {}, swatch(cause.name), `${whole(events.stalled[event])}: ${cause.label}`);
  const load = trace.linkOf(event);
  return [
    ["Address", row?.pc],
    ["Source", trace.listing.placeOf(row)],
    ["Wave", trace.ownerOf(event)],
    ["Iteration", iteration !== null && String(events.iterations.number[iteration])],
    ["Start", whole(events.time[event])],
    ["Duration", counted(events.duration[event], "cycle")],
    ["Charged", events.cycles[event] !== events.duration[event] && counted(events.cycles[event], "cycle")],
    ["Stalled", events.stalled[event] > 0 && stalled],
    ["Waits for", load !== null && button("link code", () => session.jumpTo(load), trace.textOf(load))],
    ["Latency", load !== null && latency(trace, event, load)],
  ];
}

/**
 * How long before the end of a wait its load was issued.
 * @param {Trace} trace
 * @param {number} wait
 * @param {number} load
 */
function latency({ events }, wait, load) {
  const cycles = counted(events.end(wait) - events.time[load] - events.stall[load], "cycle");
  return events.stalled[wait] > 0 ? cycles : `at most ${cycles}`;
}

/**
 * @param {WaveSession} session
 * @param {number} event
 */
export function eventDetails(session, event) {
  return [make("h3", "code", session.trace.textOf(event)), definitions(describeEvent(session, event))];
}

/**
 * The cycles of the embedded waves in a range, by cause.
 * @param {WaveSession} session
 * @param {Interval} range
 */
export function rangeBudget({ trace, state, clock }, range) {
  const waves = trace.events.waves.filter(
    ({ name, shown }) =>
      (!state.wave || name === state.wave) && Math.max(shown[0], range[0]) < Math.min(shown[1], range[1]),
  );
  const byWave = waves.map((wave) =>
    trace
      .laneOf(wave)
      .spans("causes")
      .within([Math.max(range[0], wave.shown[0]), Math.min(range[1], wave.shown[1])]),
  );
  const parts = trace.dispatch.classes
    .map((entry, at) => ({ ...entry, cycles: byWave.reduce((sum, cycles) => sum + cycles[at], 0) }))
    .filter((part) => part.cycles > 0)
    .sort((a, b) => b.cycles - a.cycles);
  const total = parts.reduce((sum, part) => sum + part.cycles, 0);
  const rows = parts.map(({ name, label, cycles }) => [
    make("span", {}, swatch(name), label),
    whole(cycles),
    percent(cycles / total),
  ]);
  const engines = new Set(waves.map(({ se }) => se)).size;
  const caveats = [
    engines > 1 && `These cycles on the own clock of each of ${engines} shader engines`,
    trace.selection && `Only ${trace.selection}`,
    !state.wave && trace.lacks,
  ].filter(Boolean);
  return [
    make("h4", {}, `Range ${fromTo(clock, range)}: ${clock.length(range[1] - range[0])}`),
    table(
      "",
      [
        [`What ${state.wave || counted(waves.length, "wave")} did`],
        ["Cycles", "number"],
        ["Share", "number"],
      ],
      rows,
    ),
    caveats.length > 0 && make("p", "hint", `${caveats.join(". ")}.`),
  ];
}
