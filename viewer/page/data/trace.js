import { lastAtMost } from "./bisect.js";
import { Events } from "./events.js";
import { Lane } from "./lane.js";
import { Series } from "./series.js";
import { Spans } from "./spans.js";
import { inflate, splitColumns } from "./unpack.js";

/** @import { Wave } from "./events.js" */
/** @import { Dispatch, Interval, Row } from "./types.js" */
/** @import { Site } from "./report.js" */
/** @import { Column } from "./unpack.js" */

/** @param {number} index which of the page's dispatches */
export async function loadTrace(index) {
  const [json, bytes] = await Promise.all([inflate(`dispatch-${index}`), inflate(`columns-${index}`)]);
  /** @type {Dispatch} */
  const dispatch = JSON.parse(new TextDecoder().decode(json));
  return new Trace(dispatch, splitColumns(bytes, dispatch.columns));
}

/** @param {Wave} wave */
const slotOf = (wave) => `${wave.se}.${wave.cu}.${wave.simd}.${wave.slot}`;

/**
 * The smallest interval that holds all of these.
 * @param {Interval[]} intervals
 * @returns {Interval}
 */
function hull(intervals) {
  if (intervals.length === 0) return [0, 1];
  const from = intervals.reduce((least, [start]) => Math.min(least, start), Infinity);
  return [from, intervals.reduce((most, [, end]) => Math.max(most, end), from + 1)];
}

/**
 * Whether a row comes from a source line, itself or by inlining.
 * @param {Row} row
 * @param {[number, number] | null} line
 */
export function comesFrom(row, line) {
  return line !== null && row.frames.some((frame) => frame[0] === line[0] && frame[1] === line[1]);
}

/**
 * Lengthens the shorter of two traces with blank time, so that both can be shown at one scale.
 * @param {Trace[]} traces
 */
export function equaliseExtents(traces) {
  for (const extent of /** @type {const} */ (["home", "bounds"])) {
    const span = Math.max(...traces.map((trace) => trace[extent][1] - trace[extent][0]));
    for (const trace of traces) {
      trace[extent] = [trace[extent][0], trace[extent][0] + span];
      trace.bounds = hull([trace.bounds, trace.home]);
    }
  }
}

/** One dispatch, unpacked. */
export class Trace {
  /**
   * @param {Dispatch} dispatch
   * @param {Record<string, Column>} columns
   */
  constructor(dispatch, columns) {
    this.dispatch = dispatch;
    const classNames = dispatch.classes.map(({ name }) => name);
    this.events = new Events(dispatch.waves, columns, classNames);
    this.tracks = dispatch.tracks.map((entry) => new Series(entry, columns));
    this.pipes = dispatch.pipes.map((entry) => {
      const busy = new Spans(1, 2 * entry.intervals);
      for (let left = entry.intervals, time = 0; left > 0; left--) {
        busy.add((time += columns.pipe_idle.next()), (time += columns.pipe_busy.next()), 0);
      }
      return { ...entry, busy };
    });

    /** @type {Map<string, Wave[]>} */
    const slots = new Map();
    for (const wave of this.events.waves) {
      if (!slots.get(slotOf(wave))?.push(wave)) slots.set(slotOf(wave), [wave]);
    }
    const classCount = dispatch.classes.length;
    this.lanes = new Map([...slots].map(([slot, waves]) => [slot, new Lane(this.events, waves, classCount)]));

    /** @type {Interval[]} */
    const lives = this.events.waves.map((wave) => [wave.begin, wave.end]);
    /** @type {Interval[]} */
    const sampled = this.tracks.map(({ times }) => [times[0], times[times.length - 1]]);
    const shown = this.events.waves.filter((wave) => wave.embedded > 0).map((wave) => wave.shown);
    /** All that can be shown. */
    this.bounds = hull([...lives, ...sampled]);
    /** What is shown at first: the embedded waves. */
    this.home = shown.length > 0 ? hull(shown) : this.bounds;
  }

  /**
   * The row of an instruction that the report names.
   * @param {Site} site
   */
  rowAt({ pc, code_object }) {
    return this.dispatch.code.findIndex((row) => row.pc === pc && row.code_object === code_object);
  }

  /** @param {number} id */
  loopLabel(id) {
    return this.dispatch.loops.find((loop) => loop.id === id)?.label ?? "";
  }

  /** @param {Wave} wave */
  laneOf(wave) {
    return /** @type {Lane} */ (this.lanes.get(slotOf(wave)));
  }

  /**
   * @param {number} event
   * @returns {Row | undefined}
   */
  rowOf(event) {
    return this.dispatch.code[this.events.row[event]];
  }

  /** @param {number} event */
  textOf(event) {
    return (
      this.rowOf(event)?.text ?? `${this.dispatch.categories[this.events.category[event]] ?? "?"}, no PC`
    );
  }

  /**
   * A row's source line, as `file:line`.
   * @param {Row | undefined} row
   */
  placeOf(row) {
    return row?.source ? this.frameName(row.source) : "";
  }

  /** @param {[number, number]} frame */
  frameName([file, line]) {
    return `${this.dispatch.files[file].path.split("/").at(-1)}:${line}`;
  }

  /**
   * For each row of the listing, whether it is the selected row, or else comes from the selected line.
   * @param {number | null} selected
   * @param {[number, number] | null} line
   */
  rowsSelected(selected, line) {
    if (selected === null && line === null) return null;
    return this.dispatch.code.map((row, at) => (selected === null ? comesFrom(row, line) : at === selected));
  }

  /**
   * The iteration of a loop in which an event lies, as an index into `events.iterations`.
   * @param {number} event
   * @param {number} loop
   */
  iterationOf(event, loop) {
    return this.laneOf(this.events.waveOf(event)).iterationAt(loop, this.events.time[event]);
  }

  /**
   * Calls `visit` with each event that starts in a range, or with all of them.
   * @param {Interval | null} range
   * @param {(event: number) => void} visit
   */
  forEachEvent(range, visit) {
    const { time, waves } = this.events;
    for (const wave of waves) {
      let [first, end] = [wave.first, wave.first + wave.embedded];
      if (range) [first, end] = range.map((edge) => lastAtMost(time, edge - 1, first, end) + 1);
      for (let event = first; event < end; event++) visit(event);
    }
  }
}
