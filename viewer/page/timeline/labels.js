import { make, styled } from "../ui/dom.js";
import { onDrag } from "./drag.js";
import { move, resize, toggle } from "./tree.js";

/** @import { Session } from "../ui/session.js" */
/** @import { Gesture, Point } from "./drag.js" */
/** @import { TreeRow } from "./track.js" */

/** The pixels above a label's lower edge by which it is resized. */
const GRIP = 4;
const HEIGHT_STEP = 16;

/** The tree beside the tracks, with each track's figures. Only the labels in sight exist. */
export class Labels {
  element = make("div", { class: "labels", role: "tree", "aria-label": "Tracks" });
  /** @type {TreeRow[]} */
  #rows = [];
  /** @type {Map<string, {label: HTMLElement, figures: HTMLElement, counted: string}>} */
  #shown = new Map();
  /** The row that Tab leads to. */
  #current = "";

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    onDrag(this.element, (from, press) => this.#begin(from, press));
    this.element.addEventListener("keydown", (press) => this.#onKey(press));
  }

  /** @param {{rows: TreeRow[], height: number}} layout */
  arrange({ rows, height }) {
    const before = this.#rows.findIndex(({ key }) => key === this.#current);
    this.#rows = rows;
    if (!rows.some(({ key }) => key === this.#current))
      this.#current = rows[Math.max(0, Math.min(before, rows.length - 1))]?.key ?? "";
    styled(this.element, { "min-height": `${height}px` });
    this.#keep([]);
  }

  /**
   * Shows the labels of these rows, with their figures for the range, or else for the view.
   * @param {TreeRow[]} rows
   */
  draw(rows) {
    this.#keep(rows);
    const interval = this.session.state.range ?? this.session.state.view;
    for (const { key, track } of rows) {
      const shown = this.#shown.get(key);
      if (!shown || !track?.figures || shown.counted === String(interval)) continue;
      const text = track.figures(interval);
      if (shown.figures.textContent !== text) shown.figures.textContent = shown.figures.title = text;
      shown.counted = String(interval);
    }
  }

  /**
   * Leaves the labels of these rows, and that of the current one, which may have the focus.
   * @param {TreeRow[]} rows
   */
  #keep(rows) {
    const hadFocus = this.element.contains(document.activeElement);
    const keys = new Set([...rows.map(({ key }) => key), this.#current]);
    if (rows.length > 0 && keys.size === this.#shown.size && [...keys].every((key) => this.#shown.has(key)))
      return;
    this.#shown.clear();
    this.element.replaceChildren(...this.#rows.filter(({ key }) => keys.has(key)).map(this.#label, this));
    if (hadFocus) this.#shown.get(this.#current)?.label.focus({ preventScroll: true });
  }

  /** @param {TreeRow} row */
  #label({ key, label: text, children, open, depth, top, height, track }) {
    const figures = make("span", "figures");
    const label = make(
      "div",
      {
        class: children.length > 0 ? "group" : track?.style,
        role: "treeitem",
        tabindex: key === this.#current ? 0 : -1,
        "aria-level": depth + 1,
        "aria-expanded": children.length > 0 && String(open),
        "data-key": key,
      },
      make("span", { class: "name", title: text }, text),
      figures,
      make("i", { class: "hide", title: "Hide (H)" }),
    );
    this.#shown.set(key, { label, figures, counted: "" });
    return styled(label, { top: `${top}px`, height: `${height}px`, "--depth": depth });
  }

  /** @param {TreeRow} row */
  #makeCurrent({ key }) {
    this.#current = key;
    for (const [other, { label }] of this.#shown) label.tabIndex = other === key ? 0 : -1;
  }

  /**
   * @param {Point} from
   * @param {PointerEvent} press
   * @returns {Gesture | null}
   */
  #begin(from, { target }) {
    const { session } = this;
    const row = this.#rows.findLast(({ top }) => top <= from.y);
    if (!row || from.y > row.top + row.height) return null;
    this.#makeCurrent(row);
    if (target instanceof Element && target.matches(".hide"))
      return { move: () => {}, click: () => toggle(session, "hidden", row) };
    if (row.track && from.y >= row.top + row.height - GRIP)
      return { move: (to) => resize(session, row, row.height + to.y - from.y) };
    const siblings = this.#rows.filter((other) => other.siblings === row.siblings);
    const siblingAt = (/** @type {Point} */ { y }) => siblings.findLast(({ top }) => top <= y) ?? siblings[0];
    const mark = (/** @type {TreeRow | null} */ marked) =>
      this.#shown.forEach(({ label }, key) => label.classList.toggle("target", key === marked?.key));
    return {
      move: (to) => mark(siblingAt(to)),
      drop: (at) => {
        mark(null);
        if (siblingAt(at) !== row) move(session, row, siblingAt(at));
      },
      click: () => row.children.length > 0 && toggle(session, "toggled", row),
    };
  }

  /** @param {KeyboardEvent} press */
  #onKey(press) {
    const { session } = this;
    const key = press.target instanceof HTMLElement ? press.target.dataset.key : undefined;
    const row = this.#rows.find((row) => row.key === key);
    if (!row || press.ctrlKey || press.metaKey) return;
    this.#makeCurrent(row);
    const step = { ArrowUp: -1, ArrowDown: 1 }[press.key];
    const growth = { "+": HEIGHT_STEP, "=": HEIGHT_STEP, "-": -HEIGHT_STEP }[press.key];
    if (step) this.#step(row, step, press.shiftKey);
    else if (growth) resize(session, row, row.height + growth);
    else if (press.key.toLowerCase() === "h") toggle(session, "hidden", row);
    else if (row.children.length > 0 && (press.key === "Enter" || press.key === " "))
      toggle(session, "toggled", row);
    else return;
    press.preventDefault();
  }

  /**
   * @param {TreeRow} row
   * @param {number} step
   * @param {boolean} takesRowAlong or else only the focus moves
   */
  #step(row, step, takesRowAlong) {
    const rows = takesRowAlong ? this.#rows.filter((other) => other.siblings === row.siblings) : this.#rows;
    const neighbour = rows[rows.indexOf(row) + step];
    if (!neighbour) return;
    if (takesRowAlong) return move(this.session, row, neighbour);
    this.#makeCurrent(neighbour);
    this.#keep(this.#rows.filter(({ key }) => this.#shown.has(key)));
    this.#shown.get(neighbour.key)?.label.focus();
  }
}
