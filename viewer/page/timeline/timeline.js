import { fill, make } from "../ui/dom.js";
import { matchingRows } from "../ui/search.js";
import { Labels } from "./labels.js";
import { paintOverlay } from "./overlay.js";
import { Overview } from "./overview.js";
import { INSTRUCTION_CYCLES_PER_PIXEL, paintRows } from "./paint.js";
import { Palette } from "./palette.js";
import { followPointer } from "./pointer.js";
import { Ruler } from "./ruler.js";
import { Raster, Scale, Surface } from "./surface.js";
import { legend, toolbar } from "./toolbar.js";
import { buildTree, groupsAround, layOut } from "./tree.js";

/** @import { Session, State } from "../ui/session.js" */
/** @import { Frame } from "./paint.js" */

/** @type {(keyof State)[]} */
const DRAWN = [
  "tab",
  "theme",
  "view",
  "range",
  "event",
  "row",
  "line",
  "measure",
  "search",
  "colouring",
  "loop",
  "toggled",
  "notes",
];

/** The tracks, with their tree, ruler and overview. */
export class Timeline {
  #surface = new Surface({
    class: "tracks",
    tabindex: 0,
    role: "application",
    "aria-label": "Timeline. Press ? for its keys.",
  });
  #raster = new Raster();
  #legend = make("div", "legend");
  /** @type {boolean[] | null} */
  #matches = null;
  #mustReveal = false;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.palette = new Palette(session.trace);
    this.tree = buildTree(session.trace);
    this.layout = layOut(this.tree, []);
    this.labels = new Labels(session);
    this.scroller = make("div", "scroller rows", this.labels.element, this.#surface.canvas);
    this.ruler = new Ruler(session);
    this.overview = new Overview(session, this.scroller);
    const captions = make(
      "div",
      "captions",
      make("span", {}, "Instruction density"),
      make("span", {}, "Minimap"),
    );
    const axis = make(
      "span",
      { class: "captions", title: "Each shader engine has its own zero." },
      "Cycles, per shader engine",
    );
    this.element = make(
      "section",
      "timeline pane",
      toolbar(session),
      make("div", "axes", captions, this.overview.surface.canvas, axis, this.ruler.surface.canvas),
      this.scroller,
      this.#legend,
      followPointer(session, this.#surface, this.scroller, () => this.#frame()),
    );
    session.watch(DRAWN, (changed) => this.#update(changed));
    this.scroller.addEventListener("scroll", () => session.touch(["view"]));
    new ResizeObserver(() => this.#draw()).observe(this.scroller);
  }

  /** @param {Set<keyof State>} changed */
  #update(changed) {
    const { trace, state } = this.session;
    if (changed.has("theme")) this.palette = new Palette(trace);
    if (changed.has("search")) this.#matches = matchingRows(trace, state.search);
    if (changed.has("toggled")) {
      this.layout = layOut(this.tree, state.toggled);
      this.labels.rebuild(this.layout.rows);
    }
    if (changed.has("theme") || changed.has("toggled")) this.overview.invalidate();
    this.#mustReveal ||= changed.has("event");
    this.#draw();
  }

  /** Opens the groups around the selected event, and scrolls to it. */
  #reveal() {
    const { trace, state } = this.session;
    if (state.event !== null) {
      const lane = trace.laneOf(trace.events.waveOf(state.event));
      const row = this.layout.rows.find((row) => row.lane === lane);
      const around = groupsAround(this.tree, lane) ?? [];
      if (!row) return this.session.set({ toggled: state.toggled.filter((key) => !around.includes(key)) });
      const { scrollTop, clientHeight } = this.scroller;
      const isInSight = row.top >= scrollTop && row.top + row.height <= scrollTop + clientHeight;
      if (!isInSight) this.scroller.scrollTop = row.top - (clientHeight - row.height) / 2;
    }
    this.#mustReveal = false;
  }

  /** @returns {Frame} */
  #frame() {
    const { trace, state } = this.session;
    const { clientWidth, clientHeight } = this.scroller;
    const scrolled = Math.round(this.scroller.scrollTop);
    const scale = new Scale(state.view, clientWidth - this.labels.element.offsetWidth);
    const inSight = this.layout.rows.filter(
      ({ top, height }) => top + height > scrolled && top < scrolled + clientHeight,
    );
    return {
      trace,
      state,
      scale,
      palette: this.palette,
      raster: this.#raster,
      rows: inSight.map((row) => ({ ...row, top: row.top - scrolled })),
      showsInstructions: scale.cyclesPerPixel <= INSTRUCTION_CYCLES_PER_PIXEL,
      matches: this.#matches,
      captions: [],
      waits: [],
    };
  }

  #draw() {
    const height = this.scroller.clientHeight;
    if (height === 0 || this.scroller.clientWidth <= this.labels.element.offsetWidth) return;
    if (this.#mustReveal) this.#reveal();
    const frame = this.#frame();
    const { scale, palette } = frame;
    const { scrollTop } = this.scroller;

    this.#raster.begin(scale.width, height, palette.background);
    paintRows(frame);
    const context = this.#surface.begin(scale.width, height);
    context.drawImage(this.#raster.finish(), 0, 0);
    paintOverlay(context, frame, height);
    this.ruler.draw(scale, palette);
    this.overview.draw(scale.width, palette, this.layout, [scrollTop, scrollTop + height]);
    this.labels.updateFigures(frame.rows);

    const level = frame.showsInstructions
      ? "instructions"
      : frame.state.colouring === "causes"
        ? "causes"
        : "states";
    if (this.#legend.dataset.level !== level)
      fill(this.#legend, legend(this.session, level)).dataset.level = level;
  }
}
