/**
 * State that parts of the page watch. Watchers run once a frame, however often it changed.
 * @template {object} State
 */
export class Store {
  /** @type {{keys: (keyof State)[], watcher: (changed: Set<keyof State>) => void}[]} */
  #watchers = [];
  /** @type {Set<keyof State>} */
  #changed = new Set();

  /** @param {State} state */
  constructor(state) {
    /** @type {Readonly<State>} */
    this.state = state;
    this.keys = /** @type {(keyof State)[]} */ (Object.keys(state));
  }

  /** @param {Partial<State>} changes */
  set(changes) {
    const keys = /** @type {(keyof State)[]} */ (Object.keys(changes));
    const differing = keys.filter((key) => JSON.stringify(changes[key]) !== JSON.stringify(this.state[key]));
    this.state = { ...this.state, ...changes };
    this.touch(differing);
  }

  /**
   * Runs the watchers of these keys as if they had changed.
   * @param {(keyof State)[]} keys
   */
  touch(keys) {
    if (keys.length > 0 && this.#changed.size === 0) requestAnimationFrame(() => this.#notify());
    for (const key of keys) this.#changed.add(key);
  }

  /**
   * @param {(keyof State)[]} keys
   * @param {(changed: Set<keyof State>) => void} watcher
   */
  watch(keys, watcher) {
    this.#watchers.push({ keys, watcher });
  }

  #notify() {
    const changed = this.#changed;
    this.#changed = new Set();
    for (const { keys, watcher } of this.#watchers)
      if (keys.some((key) => changed.has(key))) watcher(changed);
  }
}
