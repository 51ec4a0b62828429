// What the view of a thread trace and that of a run each give to the panes that they share.

/** @import { Interval } from "../data/types.js" */
/** @import { Table } from "../events/query.js" */
/** @import { Frame, TreeNode } from "../timeline/track.js" */
/** @import { Child } from "./dom.js" */

/** @typedef {[string, Child][]} Facts names and values */

/**
 * @typedef {object} Presentation
 * @property {string} name the class of its workspace
 * @property {HTMLElement} summary
 * @property {TreeNode[]} tree
 * @property {{density: string, axis: string, axisNote: string, noTracks: string, noCode: string}} words
 * @property {Child[]} controls its own part of the timeline's toolbar
 * @property {(frame: Frame) => string} level the level of detail of a drawing
 * @property {(level: string) => Child[]} legend
 * @property {(context: CanvasRenderingContext2D, frame: Frame) => void} paintLinks arrows between events
 * @property {Table} table
 * @property {(event: number) => Child[]} eventDetails
 * @property {(range: Interval) => Child[]} rangeDetails
 * @property {(event: number) => void} open goes into an event, if it has an inside
 */

export {};
