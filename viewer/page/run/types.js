// What `src/run/` writes. The fields are described there.

/** @import { Interval } from "../data/types.js" */

/** @typedef {"kernel" | "copy" | "memory" | "range" | "call"} Kind */

/**
 * @typedef {object} Site
 * @property {number} process
 * @property {Kind} kind
 * @property {string} domain
 * @property {number | null} device
 * @property {number | null} queue
 * @property {number | null} stream
 * @property {number} thread
 */

/**
 * @typedef {object} ProcessEntry
 * @property {number} node
 * @property {number} pid
 * @property {string} label
 * @property {number} events
 * @property {{domain: string, kept: number, all: number, from: number}[]} left_out
 */

/**
 * @typedef {object} PlotEntry
 * @property {number} process
 * @property {number} device
 * @property {"level" | "launch" | "device" | "spm"} kind
 * @property {string} name
 * @property {number} points
 * @property {number | null} known_until
 */

/**
 * @typedef {object} Pass
 * @property {string} id
 * @property {string | null} origin
 * @property {Interval} span
 * @property {boolean} is_in_ticks
 * @property {{label: string, zero: string}[]} nodes
 * @property {{node: number, name: string, product: string}[]} devices
 * @property {ProcessEntry[]} processes
 * @property {Site[]} sites
 * @property {string[]} names
 * @property {string[]} facts
 * @property {PlotEntry[]} plots
 * @property {[number, number][]} traced each an event and its dispatch on the page
 * @property {string[]} left_out
 * @property {[string, number][]} columns
 */

export {};
