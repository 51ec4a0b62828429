import { button, fill, make, styled } from "../ui/dom.js";
import { percent, tenths, whole } from "../ui/format.js";

/** @import { Interval } from "../data/types.js" */
/** @import { Session } from "../ui/session.js" */
/** @import { TreeRow } from "./tree.js" */

/** The tree beside the tracks, with each track's figures for the cycles in view. */
export class Labels {
  element = make("div", "labels");
  /** @type {Map<string, HTMLElement>} */
  #figures = new Map();

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
  }

  /** @param {TreeRow[]} rows */
  rebuild(rows) {
    const focused =
      this.element.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
    this.#figures.clear();
    const labels = rows.map((row) => this.#label(row));
    fill(this.element, labels);
    labels.find((label) => label.dataset.key === focused)?.focus({ preventScroll: true });
  }

  /** @param {TreeRow} row */
  #label({ key, label, children, open, depth, height, series }) {
    const figures = make("span", "figures");
    this.#figures.set(key, figures);
    const toggle = () => {
      const { toggled } = this.session.state;
      this.session.set({
        toggled: toggled.includes(key) ? toggled.filter((other) => other !== key) : [...toggled, key],
      });
    };
    const name = make("span", { class: "name", title: label }, label);
    const element =
      children.length > 0
        ? button({ class: "group", "aria-expanded": String(open) }, toggle, name, figures)
        : make("div", series ? "track" : "slot", name, figures);
    element.dataset.key = key;
    return styled(element, { height: `${height}px`, "--depth": depth });
  }

  /** @param {TreeRow[]} rows those in sight */
  updateFigures(rows) {
    const { view, range } = this.session.state;
    const counted = overlap(view, range ?? view);
    for (const row of rows) {
      const figures = this.#figures.get(row.key);
      const text = counted ? describe(row, counted) : "";
      if (figures && figures.textContent !== text) figures.textContent = text;
    }
  }
}

/**
 * @param {Interval} one
 * @param {Interval} other
 * @returns {Interval | null}
 */
function overlap(one, other) {
  const [from, to] = [Math.max(one[0], other[0]), Math.min(one[1], other[1])];
  return from < to ? [from, to] : null;
}

/**
 * @param {TreeRow} row
 * @param {Interval} interval
 */
function describe({ pipe, series }, interval) {
  const window = pipe && overlap(interval, pipe.window);
  if (window) return `matrix pipe ${percent(pipe.busy.within(window)[0] / (window[1] - window[0]))}`;
  if (!series) return "";
  const found = series.statistics(interval);
  if (!found) return "no samples";
  return `min ${whole(found.minimum)} max ${whole(found.maximum)} mean ${tenths(found.mean)} σ ${tenths(found.deviation)}`;
}
