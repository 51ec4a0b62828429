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

const PREFIXES = ["", "k", "M", "G", "T", "P"];

/**
 * To three digits, with a metric prefix: `5.30 TB/s`.
 * @param {number} value
 */
export function metric(value, unit = "") {
  const rounded = Number(value.toPrecision(3));
  const power = Math.min(5, Math.floor(Math.log10(Math.max(1, Math.abs(rounded))) / 3));
  const scaled = rounded / 1000 ** power;
  const digits = power === 0 && Number.isInteger(scaled) ? String(scaled) : scaled.toPrecision(3);
  return `${digits}${unit && "\u00a0"}${PREFIXES[power]}${unit}`;
}

/**
 * Short enough for a track's label.
 * @param {number} value
 * @param {0 | 1} decimals of a number that needs no prefix
 */
export function compact(value, decimals = 0) {
  if (Math.abs(value) >= 10_000 || (value !== 0 && Math.abs(value) < 0.1)) return metric(value);
  return decimals || !Number.isInteger(value) ? tenths(value) : whole(value);
}

/**
 * Cuts out the middle, as long names tend to differ at their ends.
 * @param {string} text
 * @param {number} length
 */
export function shortened(text, length) {
  if (text.length <= length) return text;
  const end = Math.floor(length / 3);
  return `${text.slice(0, length - end - 1)}…${text.slice(-end)}`;
}

/**
 * Shortens names. Those that would then read alike keep the part where they first differ from their nearest.
 * @param {string[]} names
 * @param {number} length
 * @param {(name: string) => string} [brief] a shorter form, which is used if it keeps them apart
 * @returns {string[]}
 */
export function distinct(names, length, brief) {
  const briefs = brief && names.map(brief);
  if (briefs && new Set(briefs).size === new Set(names).size) return distinct(briefs, length);
  const sorted = [...new Set(names)].sort();
  /** @type {Map<string, number>} */
  const alike = new Map();
  for (const name of sorted)
    alike.set(shortened(name, length), (alike.get(shortened(name, length)) ?? 0) + 1);
  const ranks = new Map(sorted.map((name, rank) => [name, rank]));
  return names.map((name) => {
    if (alike.get(shortened(name, length)) === 1) return shortened(name, length);
    const rank = ranks.get(name) ?? 0;
    const shared = Math.max(
      ...[sorted[rank - 1], sorted[rank + 1]].map((other) => commonLength(name, other ?? "")),
    );
    const half = Math.floor(length / 2);
    const from = Math.max(half, shared - Math.floor(half / 3));
    return `${name.slice(0, half)}…${name.slice(from, from + half)}${from + half < name.length ? "…" : ""}`;
  });
}

/**
 * @param {string} one
 * @param {string} other
 */
function commonLength(one, other) {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}
