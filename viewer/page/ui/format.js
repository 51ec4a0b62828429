const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const TENTHS = new Intl.NumberFormat("en-US", { minimumFractionDigits: 1, maximumFractionDigits: 1 });

/** @param {number} value */
export const whole = (value) => WHOLE.format(value);

/** @param {number} value */
export const tenths = (value) => TENTHS.format(value);

/** @param {number} share from 0 to 1 */
export const percent = (share) => `${tenths(100 * share)}%`;

/**
 * @param {number} count
 * @param {string} noun one whose plural takes an s
 */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {import("../data/types.js").Interval} interval */
export const interval = ([from, to]) => `${whole(from)} to ${whole(to)}`;
