import { make, styled } from "../ui/dom.js";

/** A canvas that is drawn in CSS pixels, whatever the screen's density. */
export class Surface {
  width = 0;
  height = 0;

  /** @param {import("../ui/dom.js").Attributes} attributes */
  constructor(attributes) {
    this.canvas = make("canvas", attributes);
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
  }

  /**
   * Makes it blank, at that size.
   * @param {number} width
   * @param {number} height
   */
  begin(width, height) {
    const { canvas, context } = this;
    const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(styled(canvas, { width: `${width}px`, height: `${height}px` }), {
        width: across,
        height: down,
      });
    }
    Object.assign(this, { width, height });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, width, height);
    context.imageSmoothingEnabled = false;
    context.font = "10px ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace";
    context.textBaseline = "middle";
    return context;
  }
}

/** Pixels that are written directly: a frame has far more boxes than `fillRect` could draw in time. */
export class Raster {
  canvas = make("canvas");
  #image = new ImageData(1, 1);
  #pixels = new Int32Array(1);
  #width = 1;

  /**
   * @param {number} width
   * @param {number} height
   * @param {number} colour
   */
  begin(width, height, colour) {
    if (this.#image.width !== width || this.#image.height !== height) {
      Object.assign(this.canvas, { width, height });
      this.#width = width;
      this.#image = new ImageData(width, height);
      this.#pixels = new Int32Array(this.#image.data.buffer);
    }
    this.#pixels.fill(colour);
  }

  /**
   * Whole pixels; what lies outside is dropped.
   * @param {number} left
   * @param {number} right
   * @param {number} top
   * @param {number} bottom
   * @param {number} colour
   */
  box(left, right, top, bottom, colour) {
    const pixels = this.#pixels;
    const width = this.#width;
    const start = Math.max(0, left) | 0;
    const length = (Math.min(width, right) | 0) - start;
    const end = Math.min(pixels.length, bottom * width) | 0;
    for (let at = (Math.max(0, top) * width + start) | 0; length > 0 && at < end; at += width) {
      if (length === 1) pixels[at] = colour;
      else if (length > 24) pixels.fill(colour, at, at + length);
      else for (let x = 0; x < length; x++) pixels[at + x] = colour;
    }
  }

  finish() {
    this.canvas.getContext("2d")?.putImageData(this.#image, 0, 0);
    return this.canvas;
  }
}

/** Between times and pixels. */
export class Scale {
  /**
   * @param {import("../data/types.js").Interval} view
   * @param {number} width
   */
  constructor(view, width) {
    this.view = view;
    this.width = width;
    this.perPixel = (view[1] - view[0]) / width;
  }

  /** @param {number} time */
  x(time) {
    // Far beyond the edges, a canvas loses precision and time.
    return Math.max(-8000, Math.min(this.width + 8000, Math.round((time - this.view[0]) / this.perPixel)));
  }

  /** @param {number} x */
  time(x) {
    return this.view[0] + x * this.perPixel;
  }
}
