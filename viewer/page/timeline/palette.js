import { STATES } from "../data/lane.js";

/** @import { Trace } from "../data/trace.js" */

/** The kinds of instruction that have a colour, by the decoder's categories. */
export const KINDS = [
  { colour: "matrix", label: "matrix", categories: [] },
  { colour: "valu", label: "vector ALU", categories: ["VALU"] },
  { colour: "vmem", label: "global memory", categories: ["VMEM", "FLAT", "BVH"] },
  { colour: "lds", label: "LDS", categories: ["LDS"] },
  { colour: "scalar", label: "scalar, other", categories: [] },
];

/**
 * Blends two pixels.
 * @param {number} base
 * @param {number} colour
 * @param {number} share of the colour, from 0 to 1
 */
export function blend(base, colour, share) {
  let pixel = 0xff000000;
  for (let shift = 0; shift < 24; shift += 8) {
    const [from, to] = [(base >> shift) & 255, (colour >> shift) & 255];
    pixel |= Math.round(from + (to - from) * share) << shift;
  }
  return pixel;
}

/** The current theme's colours, as CSS and as pixels. */
export class Palette {
  #style = getComputedStyle(document.documentElement);
  /** @type {Map<string, string>} */
  #known = new Map();

  /** @param {Trace} trace */
  constructor({ dispatch }) {
    this.background = this.pixel("surface");
    this.states = STATES.map((state) => this.pixel(`state-${state}`));
    this.causes = dispatch.classes.map(({ name }) => this.pixel(name));
    this.paleCauses = this.causes.map((colour) => blend(this.background, colour, 0.32));
    this.categories = dispatch.categories.map((name) => {
      return this.pixel(
        KINDS.find((kind) => kind.categories.some((known) => known === name))?.colour ?? "scalar",
      );
    });
  }

  /** @param {string} name */
  css(name) {
    const read = (/** @type {string} */ name) => this.#style.getPropertyValue(`--${name}`).trim();
    const colour = this.#known.get(name) ?? (read(name) || read("other"));
    this.#known.set(name, colour);
    return colour;
  }

  /** @param {string} name a colour that the style sheet writes as #rrggbb */
  pixel(name) {
    const value = parseInt(this.css(name).slice(1), 16);
    return 0xff000000 | ((value & 255) << 16) | (value & 0xff00) | (value >> 16);
  }
}
