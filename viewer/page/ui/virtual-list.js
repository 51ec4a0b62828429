import { fill, make, styled } from "./dom.js";
import { clamp } from "./session.js";

const LINE_HEIGHT = 20;

/** A list of any length that makes only the lines in sight. Arrow keys move its selection. */
export class VirtualList {
  count = 0;
  selected = -1;
  #lines = make("div", "lines");
  #extent = make("div", "extent", this.#lines);
  /** @type {number | null} */
  #toReveal = null;

  /**
   * @param {string} label
   * @param {(index: number) => HTMLElement} makeLine
   * @param {(index: number) => void} select
   * @param {(index: number) => void} open on Enter or a double click
   */
  constructor(label, makeLine, select, open) {
    this.makeLine = makeLine;
    this.element = make(
      "div",
      { class: "list", role: "listbox", tabindex: 0, "aria-label": label },
      this.#extent,
    );
    this.element.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.element);

    // A press redraws the lines, so the browser would not see two clicks on one element.
    this.#extent.addEventListener("mousedown", (press) => {
      const index = Math.floor((press.clientY - this.#extent.getBoundingClientRect().top) / LINE_HEIGHT);
      if (press.button === 0 && index < this.count) (press.detail === 2 ? open : select)(index);
    });
    this.element.addEventListener("keydown", (press) => {
      const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -15, PageDown: 15, Home: -Infinity, End: Infinity }[
        press.key
      ];
      if (press.key === "Enter" && this.selected >= 0) open(this.selected);
      else if (step && this.count > 0) select(clamp(this.selected + step, 0, this.count - 1));
      else return;
      press.preventDefault();
    });
  }

  /** @param {number} index scrolled into sight at the next drawing, unless it is there */
  reveal(index) {
    this.#toReveal = index;
  }

  /** @param {number} count the lines of another list, which is shown from its top */
  restart(count) {
    Object.assign(this, { count, selected: -1 });
    this.#toReveal = 0;
  }

  draw() {
    const height = this.element.clientHeight;
    if (height === 0) return;
    styled(this.#extent, { height: `${this.count * LINE_HEIGHT}px` });
    if (this.#toReveal !== null) {
      const top = this.#toReveal * LINE_HEIGHT - this.element.scrollTop;
      if (top < 0 || top > height - LINE_HEIGHT) this.element.scrollTop += top - (height - LINE_HEIGHT) / 2;
      this.#toReveal = null;
    }
    const first = Math.floor(this.element.scrollTop / LINE_HEIGHT);
    const length = Math.min(this.count - first, Math.ceil(height / LINE_HEIGHT) + 1);
    const lines = Array.from({ length }, (_, offset) => {
      const line = this.makeLine(first + offset);
      line.role = "option";
      line.ariaSelected = String(first + offset === this.selected);
      return line;
    });
    fill(styled(this.#lines, { top: `${first * LINE_HEIGHT}px` }), lines);
  }
}
