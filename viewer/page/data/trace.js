import { lastAtMost } from "./bisect.js";
import { Events } from "./events.js";
import { Lane } from "./lane.js";
import { Listing } from "./listing.js";
import { hull } from "./recording.js";
import { Series } from "./series.js";
import { Spans } from "./spans.js";
import { inflate, inflateJson, splitColumns } from "./unpack.js";

/** @import { Wave } from "./events.js" */
/** @import { Part, Recording } from "./recording.js" */
/** @import { Dispatch, Interval, Row, TrackEntry } from "./types.js" */
/** @import { Column } from "./unpack.js" */

/** Cycles around a short instruction that the timeline shows when it jumps to it. */
const CLOSE_UP = 600;

/** @param {number} index which of the page's dispatches */
export async function loadTrace(index) {
  /** @type {[Dispatch, Uint8Array]} */
  const [dispatch, bytes] = await Promise.all([
    inflateJson(`dispatch-${index}`),
    inflate(`columns-${index}`),
  ]);
  return new Trace(dispatch, splitColumns(bytes, dispatch.columns));
}

/** @param {Wave} wave */
const slotOf = (wave) => `${wave.se}.${wave.cu}.${wave.simd}.${wave.slot}`;

/**
 * A counter's sample is taken at the end of the period that it counts.
 * @param {TrackEntry} entry
 * @param {Record<string, Column>} columns
 */
function readSeries({ points, sampled, period }, columns) {
  const times = columns.point_time.accumulate(new Float64Array(points));
  const values = columns.point_value.accumulate(new Int32Array(points));
  if (!sampled) return new Series(times, values, null);
  const starts = times.map((time) => time - Math.max(1, period));
  return new Series(
    starts,
    values,
    times.map((time, at) => starts[at + 1] ?? time),
  );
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

/**
 * One dispatch, unpacked.
 * @implements {Recording}
 */
export class Trace {
  /**
   * @param {Dispatch} dispatch
   * @param {Record<string, Column>} columns
   */
  constructor(dispatch, columns) {
    const { origin, waves, waves_left_out } = dispatch.embedded;
    this.dispatch = dispatch;
    this.id = dispatch.id;
    this.origin = origin;
    this.selection = dispatch.selection;
    this.lacks =
      waves_left_out.length > 0
        ? `${waves_left_out.length} of ${waves} waves did not fit and are not counted`
        : null;
    this.listing = new Listing(dispatch);
    const classNames = dispatch.classes.map(({ name }) => name);
    this.events = new Events(dispatch.waves, columns, classNames, dispatch.places);
    this.tracks = dispatch.tracks.map((entry) => ({ ...entry, series: readSeries(entry, columns) }));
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
    const sampled = this.tracks.map(({ series }) => series.extent);
    const shown = this.events.waves.filter((wave) => wave.embedded > 0).map((wave) => wave.shown);
    /** All that can be shown. */
    this.bounds = hull([...lives, ...sampled]);
    /** What is shown at first: the embedded waves. */
    this.home = shown.length > 0 ? hull(shown) : this.bounds;
  }

  /**
   * Whether a row lies in the loop with that header, or in one inside it.
   * @param {Row} row
   * @param {string} header
   */
  isInLoop(row, header) {
    const withId = (/** @type {number | null} */ id) => this.dispatch.loops.find((loop) => loop.id === id);
    for (let loop = withId(row.loop_id); loop; loop = withId(loop.parent))
      if (loop.header === header) return true;
    return false;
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

  /** @param {number} event */
  rowIndexOf(event) {
    return this.events.row[event];
  }

  /** @param {number} event */
  ownerOf(event) {
    return this.events.waveOf(event).name;
  }

  /**
   * @param {string} owner
   * @param {number} time
   */
  eventOf(owner, time) {
    const wave = this.events.waves.find(({ name }) => name === owner);
    if (!wave || time < wave.shown[0] || time > wave.shown[1]) return null;
    return this.laneOf(wave).eventNear(time);
  }

  /**
   * @param {number} event
   * @returns {Interval[]}
   */
  spansOf(event) {
    const { drain } = this.events.waveOf(event);
    return [
      [this.events.time[event], this.events.end(event)],
      ...(drain?.event === event ? [drain.span] : []),
    ];
  }

  /**
   * With the load that it waited for.
   * @param {number} event
   * @returns {Interval}
   */
  closeUp(event) {
    const [from, to] = hull([...this.spansOf(event), this.spansOf(this.linkOf(event) ?? event)[0]]);
    const margin = Math.max(CLOSE_UP - (to - from), (to - from) / 4) / 2;
    return [from - margin, to + margin];
  }

  /** @param {number} event */
  linkOf(event) {
    return this.events.culprit[event] > 0 ? event - this.events.culprit[event] : null;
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
   * @param {Part} part
   * @param {(event: number) => void} visit
   */
  forEachEvent({ range, wave: name }, visit) {
    const { time, waves } = this.events;
    for (const wave of waves) {
      if (name && wave.name !== name) continue;
      let [first, end] = [wave.first, wave.first + wave.embedded];
      if (range) [first, end] = range.map((edge) => lastAtMost(time, edge - 1, first, end) + 1);
      for (let event = first; event < end; event++) visit(event);
    }
  }

  /**
   * @param {Part} part
   * @param {string} cost
   */
  costsIn(part, cost) {
    if (cost !== "cycles" && cost !== "stalled") return null;
    const { row, [cost]: column } = this.events;
    const [hits, rows] = [0, 0].map(() => this.listing.code.map(() => 0));
    this.forEachEvent(part, (event) => {
      if (row[event] < 0) return;
      hits[row[event]]++;
      rows[row[event]] += column[event];
    });
    return { hits, rows };
  }
}
