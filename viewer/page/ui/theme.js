/** @import { Storage } from "./storage.js" */

const KEY = "att-launch-theme";

/** Light or dark: the system's, unless the user has chosen the other. */
export class Theme {
  #system = matchMedia("(prefers-color-scheme: dark)");

  /**
   * @param {Storage} storage
   * @param {(name: string) => void} onChange
   */
  constructor(storage, onChange) {
    this.storage = storage;
    this.onChange = onChange;
    this.#system.addEventListener("change", () => this.#apply());
    this.#apply();
  }

  get #ofSystem() {
    return this.#system.matches ? "dark" : "light";
  }

  get name() {
    return document.documentElement.dataset.theme ?? "";
  }

  toggle() {
    const other = this.name === "dark" ? "light" : "dark";
    if (other === this.#ofSystem) this.storage.delete(KEY);
    else this.storage.set(KEY, other);
    this.#apply();
  }

  #apply() {
    document.documentElement.dataset.theme = this.storage.get(KEY) ?? this.#ofSystem;
    this.onChange(this.name);
  }
}
