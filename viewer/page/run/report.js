// The parts of `run` in `report --json` that the page shows, and what `src/run/mod.rs` puts around them.

/** @import { Bound, Finding, SampleCounts, SourceLine, Warning } from "../data/report.js" */
/** @import { Row, SourceFile } from "../data/types.js" */

/** @typedef {{total_ns: number | null, mean_ns: number | null, min_ns: number | null, max_ns: number | null}} Durations */

/**
 * @typedef {object} SpeedOfLight
 * @property {number | null} achieved
 * @property {number | null} peak
 * @property {number | null} share
 * @property {boolean} at_least
 * @property {string | null} lacks
 */

/**
 * @typedef {object} Roofline
 * @property {number} operations_per_byte
 * @property {number} operations_per_second
 * @property {number | null} peak_bandwidth
 * @property {number | null} peak_operations
 * @property {{name: string, operations_per_second: number}[]} roofs
 * @property {string[]} uncounted
 */

/**
 * @typedef {object} Diagnosis
 * @property {Bound} bound
 * @property {Finding[]} findings
 * @property {SourceLine | null} source
 * @property {number | null} trace
 * @property {{summary: string} | null} samples
 */

/**
 * @typedef {object} KernelFigures
 * @property {string} name
 * @property {number} launches
 * @property {number | null} share
 * @property {boolean} serialised
 * @property {Record<string, number>} counters
 * @property {Record<string, number>} counted_launches
 * @property {Record<string, number>} spm
 * @property {{launch_ns: number | null, l2_hit_rate: number | null, lds_conflict_share: number | null}} metrics
 * @property {SpeedOfLight[]} speed_of_light
 * @property {Roofline | null} roofline
 * @property {Diagnosis} diagnosis
 */

/** @typedef {KernelFigures & Durations} Kernel */

/**
 * @typedef {object} Gpu
 * @property {string | null} host
 * @property {number | null} pid
 * @property {number} gpu
 * @property {string | null} gfx_target
 * @property {string | null} name
 * @property {number} launches
 * @property {number} busy_ns
 * @property {number} span_ns
 * @property {number | null} busy_share
 */

/**
 * @typedef {object} RunReport
 * @property {number} processes
 * @property {number} passes
 * @property {boolean} undisturbed
 * @property {Finding[]} findings
 * @property {string | null} explained_kernel
 * @property {{dispatch_id: number, kernel: string | null, partner: {kernel: string} | null}[]} traces
 * @property {Kernel[]} kernels
 * @property {(Durations & {name: string, calls: number})[]} calls
 * @property {(Durations & {name: string, count: number})[]} copies
 * @property {(Durations & {name: string, count: number})[]} allocations
 * @property {Gpu[]} gpus
 * @property {{gpu: number | null, name: string, readings: number, total: number, max: number}[]} device_counters
 * @property {SampleCounts & {invalid: number}} samples
 * @property {Warning[]} warnings
 * @property {Record<string, number>} omitted
 */

/**
 * @typedef {object} Run
 * @property {RunReport} report
 * @property {string | null} selection
 * @property {string | null} trace_selection
 * @property {{bound: string, finding: string | null, resources: [string, string][]}[]} words
 * @property {(number | null)[]} dispatches
 * @property {Row[]} code
 * @property {SourceFile[]} files
 */

export {};
