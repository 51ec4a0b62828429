// The parts of `report --json` and `diff --json` that the page shows. Their schemas describe them.

/** @typedef {{path: string, line: number}} SourceLine */
/** @typedef {{pc: string, code_object: number, text: string, source: SourceLine | null}} Site */
/** @typedef {{mean: number, p5: number, p50: number, p95: number}} Spread */
/** @typedef {{cycles: number, blame: number | null}} Cost */
/** @typedef {{source: SourceLine, text: string | null, self: Cost, inclusive: Cost}} LineCost */
/** @typedef {{total: number, issued: number, stall_reasons: Record<string, number>}} SampleCounts */
/** @typedef {{kind: string, summary: string, disagreement: string | null}} Bound */
/** @typedef {{message: string, hint: string | null}} Warning */

/**
 * @typedef {object} Budget
 * @property {number} total
 * @property {number | null} matrix_own
 * @property {number | null} matrix_others
 * @property {{class: string, cycles: number, site: Site | null}[]} classes
 */

/**
 * @typedef {object} Loop
 * @property {number} id
 * @property {number} depth
 * @property {Site} header
 * @property {number} share
 * @property {Spread | null} trips
 * @property {boolean} trips_at_least
 * @property {Spread | null} cycles_per_iteration
 * @property {number | null} matrix_utilization
 */

/**
 * @typedef {object} Typical
 * @property {string} wave
 * @property {number | null} iteration
 * @property {{start: number, end: number}} span
 * @property {number} path_share
 * @property {number} mean_off_path
 * @property {{at: number, cycles: number, mean: number, summary: string, slowest: Site}[]} phases
 */

/**
 * @typedef {object} Focus
 * @property {number | null} loop_id
 * @property {Spread} cycles
 * @property {Budget} wave_budget
 * @property {Budget | null} pipe_budget
 * @property {Typical | null} typical
 */

/**
 * @typedef {object} Wait
 * @property {Site} wait
 * @property {Site | null} culprit
 * @property {number} executions
 * @property {number} stalled
 * @property {number | null} distance
 * @property {number | null} latency
 */

/**
 * @typedef {object} Finding
 * @property {number} cycles
 * @property {number} share
 * @property {string[]} classes
 * @property {string} title
 * @property {string} evidence
 * @property {string} advice
 * @property {Site | null} site
 */

/**
 * @typedef {object} Report
 * @property {Bound} bound
 * @property {{waves: number, instructions: number} | null} selection
 * @property {{waves: number, instructions: number, warnings: Warning[]}} coverage
 * @property {{observed_peak: number, limit: number | null}} occupancy
 * @property {{utilization: number | null} | null} matrix
 * @property {Loop[]} loops
 * @property {Focus | null} focus
 * @property {Wait[]} waits
 * @property {{instructions: (Site & Cost & {class: string})[], lines: LineCost[]}} hotspots
 * @property {Finding[]} findings
 */

/** @typedef {{before: number, after: number, change: number}} Change */
/** @typedef {Change & {class: string, source: SourceLine | null}} ClassChange */
/** @typedef {ClassChange & {mnemonic: string | null}} GroupChange */

/**
 * @typedef {object} Diff
 * @property {string} basis
 * @property {Change} total
 * @property {string} verdict
 * @property {Warning[]} warnings
 * @property {Change | null} matrix
 * @property {ClassChange[]} classes
 * @property {string[]} moved_to
 * @property {{header_pc: string | null}} before
 * @property {{header_pc: string | null}} after
 * @property {number} percent
 * @property {GroupChange[]} lines
 * @property {GroupChange[]} groups
 * @property {{header_pcs: string[], trips: Change, cycles_per_iteration: Change}[]} loops
 */

/**
 * @typedef {object} RunDiff
 * @property {Change} total_ns
 * @property {Change | null} idle_ns
 * @property {{name: string, total_ns: Change | null, verdict: string}[]} kernels
 */

export {};
