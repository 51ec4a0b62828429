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

  /** @type {Map<string[], number[]>} */
  #lists = new Map();
  background = this.pixel("surface");

  /**
   * The pixels of a list of colours, which is looked up once.
   * @param {string[]} names
   */
  pixels(names) {
    const pixels = this.#lists.get(names) ?? names.map((name) => this.pixel(name));
    this.#lists.set(names, pixels);
    return pixels;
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
