// What `src/dispatch.rs` and `src/overview.rs` write. The fields are described there.

/** @import { Diff, Report } from "./report.js" */

/** @typedef {[number, number]} Interval */
/** @typedef {[number, number]} Frame a file's index and a line */

/**
 * @typedef {object} Row
 * @property {string} pc
 * @property {number} code_object
 * @property {string} text
 * @property {Frame | null} source
 * @property {Frame[]} frames
 * @property {boolean} matrix
 * @property {boolean} in_focus
 * @property {number} hits
 * @property {number} cycles
 * @property {number} stalled
 * @property {number | null} blamed
 */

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
 * @property {string} gpu
 * @property {boolean} rdna
 * @property {[string, string][]} facts
 * @property {string[]} headline
 * @property {Report} report
 * @property {Embedded} embedded
 * @property {{name: string, label: string, seen: boolean}[]} classes
 * @property {string[]} categories
 * @property {{id: number, label: string}[]} loops
 * @property {Row[]} code
 * @property {{path: string, text: string | null}[]} files
 * @property {WaveEntry[]} waves
 * @property {PipeEntry[]} pipes
 * @property {TrackEntry[]} tracks
 * @property {[string, number][]} columns
 */

/**
 * @typedef {object} DispatchEntry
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
 * @typedef {object} Overview
 * @property {DispatchEntry[]} dispatches
 * @property {KernelEntry[]} kernels
 * @property {string[]} warnings
 * @property {Diff | null} diff
 * @property {string[]} verdict
 */

export {};
