import { codePanes } from "../code/panes.js";
import { EventTable } from "../events/table.js";
import { Timeline } from "../timeline/timeline.js";
import { rangeChip } from "../timeline/toolbar.js";
import { inspector } from "./details.js";
import { make, styled } from "./dom.js";
import { NotesPane } from "./notes.js";
import { searchBox } from "./search.js";
import { clamp } from "./session.js";

/** @import { Notebook } from "./notebook.js" */
/** @import { Presentation } from "./presentation.js" */
/** @import { Session } from "./session.js" */

/** All panes of a dispatch or a run. The style sheet arranges them by the open tab. */
export class Workspace {
  /**
   * @param {Session} session
   * @param {Presentation} presentation
   * @param {Notebook} notebook
   */
  constructor(session, presentation, notebook) {
    this.presentation = presentation;
    this.session = session;
    this.timeline = new Timeline(session, presentation);
    this.notes = new NotesPane(session, notebook);
    this.search = searchBox(session, presentation.table);
    this.tools = make("div", "tools", rangeChip(session), this.search.element);
    this.element = make(
      "div",
      `workspace ${presentation.name}`,
      this.timeline.element,
      this.#splitter(),
      codePanes(session, presentation.words.noCode),
      new EventTable(session, presentation.table).element,
      inspector(session, presentation, this.notes.element),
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
