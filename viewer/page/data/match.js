// How a text that a user typed or pasted picks among names.

/**
 * For each candidate, whether it matches. `isWhole` says that the text names the matches in full.
 * @typedef {{matches: boolean[], isWhole: boolean}} Matching
 */

/**
 * In lower case, with single blanks, as texts are compared.
 * @param {string} text
 */
export const plain = (text) => text.trim().toLowerCase().replace(/\s+/g, " ");

/**
 * The candidates that pass the first test that any passes.
 * @template T
 * @param {T[]} candidates
 * @param {((candidate: T) => boolean)[]} wholes tests for the text being all of something
 * @param {(candidate: T) => boolean} part the test for it being a part
 * @returns {Matching}
 */
export function bestMatches(candidates, wholes, part) {
  const whole = wholes.find((test) => candidates.some(test));
  return { matches: candidates.map(whole ?? part), isWhole: whole !== undefined };
}

/**
 * A number as the page or an export writes it: decimal, with or without separators, or hexadecimal.
 * @param {string} text
 */
export function parseNumber(text) {
  return text.trim() ? Number(text.replace(/[,_]/g, "")) : NaN;
}
