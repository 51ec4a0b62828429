import { button, download, fill, make } from "./dom.js";
import { counted, whole } from "./format.js";

/** @import { Note, Session } from "./session.js" */

const FORMAT = "att-launch-notes";
const VERSION = 1;

/** Annotations. The browser keeps them between visits; a file takes them to someone else. */
export class NotesPane {
  #list = make("ul", "notes");
  #message = make("p", { class: "hint", role: "status" });

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.storageKey = `${FORMAT}:${session.trace.dispatch.id}`;
    const picker = make("input", { type: "file", accept: ".json", hidden: true });
    picker.addEventListener("change", async () => {
      for (const file of picker.files ?? []) this.#load(file.name, await file.text());
      picker.value = "";
    });
    const heading = make(
      "div",
      "heading",
      make("h4", {}, "Notes"),
      button({ title: "Add a note at the selected instruction (N)" }, () => this.add(), "Add"),
      button({}, () => download("notes.json", "application/json", [this.#serialize()]), "Save"),
      button({}, () => picker.click(), "Load"),
    );
    this.element = make("section", "annotations", heading, picker, this.#message, this.#list);
    this.#withStorage((storage) =>
      session.set({ notes: parse(storage.getItem(this.storageKey) ?? "").notes }),
    );
    this.#draw();
  }

  /** At the selected instruction, or else the start of the range, or else the middle of the view. */
  add() {
    const { event, range, view, notes } = this.session.state;
    const { events } = this.session.trace;
    const time = event === null ? (range?.[0] ?? Math.round((view[0] + view[1]) / 2)) : events.time[event];
    this.#store([...notes, { time, wave: event === null ? null : events.waveOf(event).name, text: "" }]);
    this.#draw();
    this.#list.lastElementChild?.querySelector("input")?.focus();
  }

  #draw() {
    const { session } = this;
    const items = session.state.notes.map((note, index) => {
      const text = make("input", { value: note.text, "aria-label": "Note", placeholder: "Write a note" });
      text.addEventListener("input", () =>
        this.#store(session.state.notes.with(index, { ...note, text: text.value })),
      );
      const remove = () => {
        this.#store(session.state.notes.toSpliced(index, 1));
        this.#draw();
      };
      const link = button(
        { class: "link", title: note.wave ?? "" },
        () => this.#visit(note),
        whole(note.time),
      );
      return make("li", {}, link, text, button({ "aria-label": "Delete note" }, remove, "×"));
    });
    fill(this.#list, items);
  }

  /** @param {Note} note */
  #visit({ time, wave: name }) {
    const { session } = this;
    const wave = session.trace.events.waves.find((wave) => wave.name === name);
    const event = wave ? session.trace.laneOf(wave).eventAt(time, 0) : null;
    if (event !== null) return session.jumpTo(event);
    session.centre(time);
    session.openTab("timeline");
  }

  /**
   * Adds a file's notes to those that are there.
   * @param {string} name
   * @param {string} text
   */
  #load(name, text) {
    try {
      const { trace, notes } = parse(text);
      const present = new Set(this.session.state.notes.map((note) => JSON.stringify(note)));
      this.#store([
        ...this.session.state.notes,
        ...notes.filter((note) => !present.has(JSON.stringify(note))),
      ]);
      this.#draw();
      const caveat = trace === this.session.trace.dispatch.id ? "" : ", which were written on another trace";
      this.#message.textContent = `Loaded ${counted(notes.length, "note")}${caveat}.`;
    } catch {
      this.#message.textContent = `${name} is not a file of notes that this page can read. Choose one that Save wrote.`;
    }
  }

  /** @param {Note[]} notes */
  #store(notes) {
    this.session.set({ notes });
    this.#withStorage((storage) => storage.setItem(this.storageKey, this.#serialize()));
  }

  #serialize() {
    const { trace, state } = this.session;
    return JSON.stringify(
      { format: FORMAT, version: VERSION, trace: trace.dispatch.id, notes: state.notes },
      null,
      2,
    );
  }

  /** @param {(storage: Storage) => void} use */
  #withStorage(use) {
    try {
      use(localStorage);
    } catch {
      // Nothing is stored yet, or the browser denies storage to files. Save and Load still work.
    }
  }
}

/**
 * Throws unless the text is a file of notes.
 * @param {string} text
 * @returns {{trace: unknown, notes: Note[]}}
 */
function parse(text) {
  const { format, version, trace, notes } = JSON.parse(text);
  if (format !== FORMAT || version !== VERSION) throw new TypeError("unknown format");
  const checked = notes.map((/** @type {Record<string, unknown>} */ { time, wave, text }) => {
    if (!Number.isFinite(time) || typeof text !== "string") throw new TypeError("not a note");
    return { time, wave: typeof wave === "string" ? wave : null, text };
  });
  return { trace, notes: checked };
}
