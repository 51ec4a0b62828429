/** What the browser keeps between visits. Where it denies that, or is full, values last until the tab is closed. */
export class Storage {
  /** @type {Map<string, string>} */
  #unkept = new Map();

  /** Whether anything will be gone with the tab. */
  get isLossy() {
    return this.#unkept.size > 0;
  }

  /**
   * The keys that start with a prefix, without it, and their values.
   * @param {string} prefix
   */
  under(prefix) {
    const entries = [...(attempt(() => Object.entries(localStorage)) ?? []), ...this.#unkept];
    const found = entries.filter(([key]) => key.startsWith(prefix));
    return new Map(found.map(([key, value]) => [key.slice(prefix.length), String(value)]));
  }

  /** @param {string} key */
  get(key) {
    return this.under(key).get("");
  }

  /**
   * @param {string} key
   * @param {string} value
   */
  set(key, value) {
    const isKept = attempt(() => (localStorage.setItem(key, value), true));
    if (isKept) this.#unkept.delete(key);
    else this.#unkept.set(key, value);
  }

  /** @param {string} key */
  delete(key) {
    this.#unkept.delete(key);
    attempt(() => localStorage.removeItem(key));
  }
}

/**
 * The result, or undefined if it throws.
 * @template T
 * @param {() => T} action
 */
export function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}
