// What `src/dispatch.rs` and `src/overview.rs` write. The fields are described there.

/** @import { Diff, Report, RunDiff, SampleCounts } from "./report.js" */

/** @typedef {[number, number]} Interval */
/** @typedef {[number, number]} Frame a file's index and a line */

/**
 * @typedef {object} Row
 * @property {string | null} pc
 * @property {number | null} code_object
 * @property {string | null} kernel
 * @property {string} text
 * @property {Frame | null} source
 * @property {Frame[]} frames
 * @property {boolean} matrix
 * @property {boolean} in_focus
 * @property {number} hits
 * @property {number} cycles
 * @property {number} stalled
 * @property {number | null} blamed
 * @property {number | null} loop_id
 * @property {SampleCounts | null} samples
 */

/** @typedef {{path: string, text: string | null}} SourceFile */

/**
 * @typedef {object} WaveEntry
 * @property {string} name
 * @property {number} se
 * @property {number} cu
 * @property {number} simd
 * @property {number} slot
 * @property {number} begin
 * @property {number} end
 * @property {number} instructions
 * @property {number} embedded
 * @property {Interval} shown
 * @property {number} states
 * @property {number} slices
 * @property {number} iterations
 */

/** @typedef {{se: number, cu: number, simd: number, window: Interval, intervals: number}} PipeEntry */
/** @typedef {{se: number, cu: number | null, name: string, sampled: boolean, period: number, points: number}} TrackEntry */

/**
 * @typedef {object} Embedded
 * @property {string | null} origin
 * @property {number} waves
 * @property {number} instructions
 * @property {number} embedded_instructions
 * @property {string[]} waves_left_out
 * @property {number} tracks_left_out
 */

/**
 * @typedef {object} Dispatch
 * @property {string} id
 * @property {string | null} selection
 * @property {{base: string, waves: string, cycles: Interval | null}} command
 * @property {string} gpu
 * @property {boolean} rdna
 * @property {[string, string][]} facts
 * @property {string[]} headline
 * @property {Report} report
 * @property {Embedded} embedded
 * @property {{name: string, label: string, seen: boolean}[]} classes
 * @property {string[]} categories
 * @property {{id: number, parent: number | null, header: string, label: string}[]} loops
 * @property {Row[]} code
 * @property {(number | null)[]} places
 * @property {SourceFile[]} files
 * @property {WaveEntry[]} waves
 * @property {PipeEntry[]} pipes
 * @property {TrackEntry[]} tracks
 * @property {[string, number][]} columns
 */

/**
 * @typedef {object} DispatchEntry
 * @property {string} id
 * @property {string} kernel
 * @property {string} place
 * @property {number} waves
 * @property {number} wave_cycles
 * @property {number | null} cycles
 * @property {string} unit
 * @property {number | null} matrix_utilization
 */

/** @typedef {{kernel: string, dispatches: number, wave_cycles: number, costliest: number}} KernelEntry */

/**
 * Pair N is of the dispatches 2N and 2N + 1.
 * @typedef {object} Comparison
 * @property {{diff: Diff, verdict: string[]}[]} pairs
 * @property {string[]} only_before
 * @property {string[]} only_after
 * @property {RunDiff | null} run
 * @property {string} text
 */

/**
 * @typedef {object} Overview
 * @property {DispatchEntry[]} dispatches
 * @property {KernelEntry[]} kernels
 * @property {string[]} warnings
 * @property {Comparison | null} comparison
 * @property {{title: string, comes_first: boolean, passes: {id: string, label: string}[]} | null} run
 */

export {};
