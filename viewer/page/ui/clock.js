// How times are written: a thread trace counts cycles, and a run nanoseconds.

import { parseNumber } from "../data/match.js";
import { counted, whole } from "./format.js";

/**
 * @typedef {object} Clock
 * @property {(length: number) => string} length with its unit
 * @property {(time: number, precision?: number) => string} moment exact to `precision`
 * @property {(text: string) => number} parse the inverse of both
 */

/**
 * @param {string} unit
 * @returns {Clock}
 */
const counting = (unit) => ({
  length: (count) => counted(count, unit),
  moment: whole,
  parse: (text) => parseNumber(text.replace(new RegExp(` ?${unit}s?$`), "")),
});

export const CYCLES = counting("cycle");
/** Of a GPU's raw clock, whose rate no record gives. */
export const TICKS = counting("tick");

const UNITS = ["ns", "µs", "ms", "s"];

/** @type {Intl.NumberFormat[]} */
const WITH_DECIMALS = [];

/**
 * In the largest unit that fits.
 * @param {number} nanoseconds
 * @param {(power: number) => number} decimals for a unit of ten to that power
 */
function inUnit(nanoseconds, decimals) {
  const unit = Math.min(3, Math.floor(Math.log10(Math.max(1, Math.abs(nanoseconds))) / 3));
  const digits = Math.max(0, decimals(3 * unit));
  WITH_DECIMALS[digits] ??= new Intl.NumberFormat("en-US", { maximumFractionDigits: digits });
  return `${WITH_DECIMALS[digits].format(nanoseconds / 1000 ** unit)}\u00a0${UNITS[unit]}`;
}

/** @type {Clock} */
export const NANOSECONDS = {
  length: (length) => inUnit(length, (power) => Math.min(3, power)),
  moment: (time, precision = 1) => inUnit(time, (power) => power - Math.floor(Math.log10(precision))),
  parse(text) {
    const [, digits, unit] = text.match(/^(.*?)\s*(ns|[uµμ]s|ms|s)?$/) ?? [];
    const factor = 1000 ** UNITS.indexOf(unit?.replace(/[uμ]/, "µ") ?? "ns");
    return Math.round(parseNumber(digits ?? "") * factor);
  },
};

/**
 * To three or four digits, for a ranking.
 * @param {number} nanoseconds
 */
export const roughly = (nanoseconds) => NANOSECONDS.length(Number(nanoseconds.toPrecision(4)));

/**
 * @param {Clock} clock
 * @param {import("../data/types.js").Interval} interval
 */
export const fromTo = ({ moment }, [from, to]) => `${moment(from)} to ${moment(to)}`;
