/**
 * The last index from `first` to before `end` whose value is at most `limit`; `first - 1` if none is.
 * @param {ArrayLike<number>} ascending
 * @param {number} limit
 */
export function lastAtMost(ascending, limit, first = 0, end = ascending.length) {
  while (first < end) {
    const middle = (first + end) >>> 1;
    if (ascending[middle] <= limit) first = middle + 1;
    else end = middle;
  }
  return first - 1;
}
