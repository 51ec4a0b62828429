// What the timeline needs of a row, whatever it shows.

/** @import { Interval } from "../data/types.js" */
/** @import { Facts } from "../ui/presentation.js" */
/** @import { State } from "../ui/session.js" */
/** @import { Point } from "./drag.js" */
/** @import { Palette } from "./palette.js" */
/** @import { Raster, Scale } from "./surface.js" */

/**
 * @typedef {object} Track
 * @property {number} height unless the user changes it
 * @property {string} style the class of its label
 * @property {(frame: Frame, row: TreeRow) => void} paint
 * @property {(frame: Frame, row: TreeRow, point: Point) => Hit | null} hit
 * @property {(interval: Interval) => string} [figures] shown in its label
 * @property {(canvas: Canvas, top: number, bottom: number) => void} [sketch] paints it into the minimap
 * @property {Events} [events]
 */

/**
 * The events on a track.
 * @typedef {object} Events
 * @property {(event: number) => boolean} holds
 * @property {(event: number, row: TreeRow) => Interval} band the top and bottom at which one is drawn
 * @property {(time: number) => number | null} near
 * @property {(event: number, direction: number) => number | null} next
 */

/**
 * @typedef {object} TreeNode
 * @property {string} key the same in each page of a recording; it holds neither `_` nor `~`
 * @property {string} label
 * @property {TreeNode[]} children
 * @property {boolean} open whether it starts open
 * @property {Track} [track]
 */

/** @typedef {TreeNode & {depth: number, top: number, height: number, siblings: TreeNode[]}} TreeRow */

/**
 * What lies under the pointer. A click selects the event, or the stretch of a wave, and then calls `open`.
 * @typedef {object} Hit
 * @property {string} title
 * @property {Facts} facts
 * @property {number} [event]
 * @property {{range: Interval, wave: string}} [stretch]
 * @property {() => void} [open]
 */

/** @typedef {{raster: Raster, scale: Scale, palette: Palette}} Canvas */

/**
 * What one drawing of the tracks works with. Tracks add the captions and the links, which go on top.
 * @typedef {object} Drawing
 * @property {State} state
 * @property {TreeRow[]} rows those in sight, with tops relative to the canvas
 * @property {(event: number) => {row: TreeRow, band: Interval} | null} locate also out of sight
 * @property {((event: number) => boolean) | null} matches what the search finds
 * @property {{text: string, left: number, right: number, y: number, onColour: boolean}[]} captions
 * @property {{event: number, bottom: number}[]} linked events in sight that an arrow leads from
 */

/** @typedef {Canvas & Drawing} Frame */

export {};
