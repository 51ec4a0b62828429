import { searchTest } from "../events/filter.js";
import { fill, make } from "../ui/dom.js";
import { Labels } from "./labels.js";
import { paintCaptions, paintMarks } from "./overlay.js";
import { Overview } from "./overview.js";
import { Palette } from "./palette.js";
import { followPointer } from "./pointer.js";
import { Ruler } from "./ruler.js";
import { Raster, Scale, Surface } from "./surface.js";
import { toolbar } from "./toolbar.js";
import { ARRANGING, layOut, uncover } from "./tree.js";

/** @import { Presentation } from "../ui/presentation.js" */
/** @import { Session, State } from "../ui/session.js" */
/** @import { Frame, TreeRow } from "./track.js" */

/** The tracks, with their tree, ruler and overview. */
export class Timeline {
  #surface = new Surface({
    class: "tracks",
    tabindex: 0,
    role: "application",
    "aria-label": "Timeline. Press ? for its keys.",
  });
  #raster = new Raster();
  #palette = new Palette();
  #legend = make("div", "legend");
  /** @type {Frame["matches"]} */
  #matches = null;
  #mustReveal = false;

  /**
   * @param {Session} session
   * @param {Presentation} presentation
   */
  constructor(session, presentation) {
    const { words, tree } = presentation;
    this.session = session;
    this.presentation = presentation;
    this.layout = layOut(tree, session.state);
    this.labels = new Labels(session);
    this.scroller = make("div", "scroller rows", this.labels.element, this.#surface.canvas);
    this.ruler = new Ruler(session);
    this.overview = new Overview(session);
    const captions = make("div", "captions", make("span", {}, words.density), make("span", {}, "Minimap"));
    const axis = make("span", { class: "captions", title: words.axisNote }, words.axis);
    this.element = make(
      "section",
      "timeline pane",
      toolbar(session, presentation.controls),
      make("div", "axes", captions, this.overview.surface.canvas, axis, this.ruler.surface.canvas),
      tree.length === 0 && make("p", "notice", words.noTracks),
      this.scroller,
      this.#legend,
      followPointer(session, this.#surface, () => this.#frame()),
    );
    session.watch(session.keys, (changed) => this.#update(changed));
    this.scroller.addEventListener("scroll", () => {
      // A browser rewinds what is not displayed.
      if (this.scroller.clientHeight > 0) session.set({ scroll: Math.round(this.scroller.scrollTop) });
    });
    new ResizeObserver(() => this.#draw()).observe(this.scroller);
  }

  /**
   * The row that shows an event: of several, the one on which it was selected.
   * @param {number} event
   * @returns {TreeRow | undefined}
   */
  rowOf(event) {
    const rows = this.layout.rows.filter(({ track }) => track?.events?.holds(event));
    return rows.find(({ key }) => key === this.session.state.track) ?? rows[0];
  }

  /** @param {Set<keyof State>} changed */
  #update(changed) {
    const { state } = this.session;
    if (changed.has("theme")) this.#palette = new Palette();
    if (changed.has("search")) this.#matches = searchTest(state.search, this.presentation.table);
    if (ARRANGING.some((key) => changed.has(key))) this.#arrange();
    if (changed.has("theme")) this.overview.invalidate();
    // An address that says how far to scroll overrules its selection.
    if (changed.has("event")) this.#mustReveal = !changed.has("scroll") || state.scroll === 0;
    this.#draw();
  }

  #arrange() {
    this.layout = layOut(this.presentation.tree, this.session.state);
    this.labels.arrange(this.layout);
    this.overview.invalidate();
  }

  /**
   * Opens the groups around an event, and scrolls to it.
   * @param {number} event
   */
  #reveal(event) {
    if (!this.rowOf(event)) {
      uncover(this.session, this.presentation.tree, event);
      this.#arrange();
    }
    const row = this.rowOf(event);
    if (!row?.track?.events) return;
    const [top, bottom] = row.track.events.band(event, row);
    const [{ scroll }, { clientHeight }] = [this.session.state, this.scroller];
    if (top < scroll || bottom > scroll + clientHeight)
      this.session.scrollTo((top + bottom - clientHeight) / 2);
  }

  /** @returns {Frame} */
  #frame() {
    const { state } = this.session;
    const { clientWidth, clientHeight } = this.scroller;
    const onCanvas = (/** @type {TreeRow} */ row) => ({ ...row, top: row.top - state.scroll });
    const inSight = this.layout.rows.filter(
      ({ top, height }) => top + height > state.scroll && top < state.scroll + clientHeight,
    );
    return {
      state,
      scale: new Scale(state.view, clientWidth - this.labels.element.offsetWidth),
      palette: this.#palette,
      raster: this.#raster,
      rows: inSight.map(onCanvas),
      locate: (event) => {
        const row = this.rowOf(event);
        const events = row?.track?.events;
        return row && events ? { row: onCanvas(row), band: events.band(event, onCanvas(row)) } : null;
      },
      matches: this.#matches,
      captions: [],
      linked: [],
    };
  }

  #draw() {
    const { session, scroller, presentation } = this;
    const height = scroller.clientHeight;
    if (height === 0 || scroller.clientWidth <= this.labels.element.offsetWidth) return;
    if (this.#mustReveal && session.state.event !== null) this.#reveal(session.state.event);
    this.#mustReveal = false;
    session.scrollTo(Math.min(session.state.scroll, this.layout.height - height));
    const { scroll } = session.state;
    if (Math.round(scroller.scrollTop) !== scroll) scroller.scrollTop = scroll;

    const frame = this.#frame();
    const { scale, palette, raster } = frame;
    raster.begin(scale.width, height, palette.background);
    for (const row of frame.rows) {
      if (row.track) row.track.paint(frame, row);
      else raster.box(0, scale.width, row.top, row.top + row.height, palette.pixel("band"));
    }
    const context = this.#surface.begin(scale.width, height);
    context.drawImage(raster.finish(), 0, 0);
    paintCaptions(context, frame);
    presentation.paintLinks(context, frame);
    paintMarks(context, session, frame, height);
    this.ruler.draw(scale, palette);
    this.overview.draw(scale.width, palette, this.layout, [scroll, scroll + height]);
    this.labels.draw(frame.rows);

    const level = presentation.level(frame);
    if (this.#legend.dataset.level !== level)
      fill(this.#legend, presentation.legend(level)).dataset.level = level;
  }
}
