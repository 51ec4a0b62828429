import { button, download, fill, make } from "./dom.js";
import { counted, whole } from "./format.js";
import { attempt } from "./storage.js";

/** @import { Note, Notebook } from "./notebook.js" */
/** @import { Session } from "./session.js" */

const UNKEPT = "This browser does not keep these notes. Save them before you close the tab.";

/** Annotations. The browser keeps them between visits; a file takes them to someone else. */
export class NotesPane {
  #list = make("ul", "notes");
  #message = make("p", { class: "hint", role: "status" });

  /**
   * @param {Session} session
   * @param {Notebook} notebook
   */
  constructor(session, notebook) {
    this.session = session;
    this.notebook = notebook;
    const picker = make("input", { type: "file", accept: ".json", hidden: true });
    picker.addEventListener("change", async () => {
      for (const file of picker.files ?? []) this.#load(file.name, await file.text());
      picker.value = "";
    });
    const save = () => download("notes.json", "application/json", [notebook.save(session.trace.id)]);
    const heading = make(
      "div",
      "heading",
      make("h4", {}, "Notes"),
      button({ title: "Add a note at the selected event (N)" }, () => this.add(), "Add"),
      button({ title: "Save the notes of the whole page" }, save, "Save"),
      button({}, () => picker.click(), "Load"),
    );
    this.element = make("section", "annotations", heading, picker, this.#message, this.#list);
    notebook.adopt(session.trace.id);
    this.draw();
  }

  /** At the selected event, or else the start of the range, or else the middle of the view. */
  add() {
    const { trace, state } = this.session;
    const { event, range, view } = state;
    const time =
      event === null ? (range?.[0] ?? Math.round((view[0] + view[1]) / 2)) : trace.events.time[event];
    const key = this.notebook.add(trace.id, {
      time,
      wave: event === null ? null : trace.ownerOf(event),
      text: "",
    });
    this.draw(key);
  }

  /** @param {string} [edited] the key of the note that takes the focus; by default, the one that has it */
  draw(edited = this.#list.querySelector("input:focus")?.getAttribute("name") ?? "") {
    fill(
      this.#list,
      this.#share().map(([key, note]) => this.#item(key, note)),
    );
    const input = [...this.#list.querySelectorAll("input")].find(({ name }) => name === edited);
    input?.focus();
    input?.setSelectionRange(input.value.length, input.value.length);
  }

  /** Gives the timeline the notes as they are now. */
  #share() {
    const entries = this.notebook.of(this.session.trace.id);
    this.session.set({ notes: entries.map(([, note]) => note) });
    if (this.notebook.isAtRisk) this.#message.textContent = UNKEPT;
    return entries;
  }

  /**
   * @param {string} key
   * @param {Note} note
   */
  #item(key, note) {
    const { notebook, session } = this;
    const text = make("input", {
      name: key,
      value: note.text,
      "aria-label": "Note",
      placeholder: "Write, then Enter",
    });
    text.addEventListener("input", () => {
      notebook.write(session.trace.id, key, { ...note, text: text.value });
      this.#share();
    });
    text.addEventListener("keydown", (press) => press.key === "Enter" && text.blur());
    const remove = () => {
      notebook.write(session.trace.id, key, null);
      this.draw();
    };
    const link = button(
      { class: "link", title: note.wave ?? "" },
      () => this.#visit(note),
      session.clock.moment(note.time),
    );
    return make("li", {}, link, text, button({ "aria-label": "Delete note" }, remove, "×"));
  }

  /** @param {Note} note */
  #visit({ time, wave }) {
    const { session } = this;
    const event = wave === null ? null : session.trace.eventOf(wave, time);
    if (event !== null) return session.jumpTo(event);
    session.centre(time);
    session.openTab("timeline");
  }

  /**
   * @param {string} name
   * @param {string} text
   */
  #load(name, text) {
    const counts = attempt(() => this.notebook.load(text, this.session.trace.id));
    const sentences = counts
      ? [
          `Loaded ${counted(counts.all, "note")}, ${whole(counts.fresh)} of them new.`,
          counts.elsewhere > 0 && `On other parts of this page: ${whole(counts.elsewhere)}.`,
          counts.foreign > 0 && `Written on another trace, and shown here: ${whole(counts.foreign)}.`,
        ]
      : [`${name} is not a file of notes that this page can read. Choose one that Save wrote.`];
    this.#message.textContent = sentences.filter(Boolean).join(" ");
    this.draw();
  }
}
