import { codePanes } from "../code/panes.js";
import { EventTable } from "../events/table.js";
import { summary } from "../summary/summary.js";
import { Timeline } from "../timeline/timeline.js";
import { rangeChip } from "../timeline/toolbar.js";
import { detailsPane } from "./details.js";
import { make, styled } from "./dom.js";
import { NotesPane } from "./notes.js";
import { searchBox } from "./search.js";
import { clamp } from "./session.js";

/** @import { Session } from "./session.js" */

/** All panes of one dispatch. The style sheet arranges them by the open tab. */
export class Workspace {
  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.timeline = new Timeline(session);
    this.notes = new NotesPane(session);
    this.search = searchBox(session);
    this.tools = make("div", "tools", rangeChip(session), this.search.element);
    this.summary = summary(session);
    this.element = make(
      "div",
      "workspace",
      this.timeline.element,
      this.#splitter(),
      codePanes(session),
      new EventTable(session).element,
      make("aside", "inspector", ...detailsPane(session), this.notes.element),
    );
  }

  /** The edge between the timeline and the panes below it. */
  #splitter() {
    const splitter = make("div", {
      class: "splitter",
      role: "separator",
      tabindex: 0,
      "aria-label": "Height of the timeline",
    });
    const moveTo = (/** @type {number} */ y) => {
      const { bottom, height } = this.element.getBoundingClientRect();
      styled(this.element, { "--dock": `${100 * clamp((bottom - y) / height, 0.05, 0.7)}%` });
    };
    splitter.addEventListener("pointerdown", (press) => splitter.setPointerCapture(press.pointerId));
    splitter.addEventListener(
      "pointermove",
      (move) => splitter.hasPointerCapture(move.pointerId) && moveTo(move.clientY),
    );
    splitter.addEventListener("keydown", (press) => {
      const step = { ArrowUp: -40, ArrowDown: 40 }[press.key];
      if (!step) return;
      press.preventDefault();
      moveTo(splitter.getBoundingClientRect().bottom + step);
    });
    return splitter;
  }
}
