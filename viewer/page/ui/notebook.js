import { attempt } from "./storage.js";

/** @import { Storage } from "./storage.js" */

/** @typedef {{time: number, wave: string | null, text: string}} Note `wave` may also be a queue or a thread */
/** @typedef {{trace: string, notes: Note[]}} Sheet the notes of one recording */

const FORMAT = "att-launch-notes";
const VERSION = 1;

/**
 * The notes of all the page's recordings. Each is stored under a key of its own, so that no tab writes over
 * what another has added.
 */
export class Notebook {
  #added = 0;
  #isSaved = true;

  /**
   * @param {Storage} storage
   * @param {string[]} traces the ids of the page's recordings
   */
  constructor(storage, traces) {
    this.storage = storage;
    this.traces = [...new Set(traces)];
  }

  /** Whether closing the tab would lose a note. */
  get isAtRisk() {
    return this.storage.isLossy && !this.#isSaved;
  }

  /**
   * One recording's notes by their keys, oldest first.
   * @param {string} trace
   * @returns {[string, Note][]}
   */
  of(trace) {
    const stored = [...this.storage.under(`${FORMAT}:${trace}:`)].sort(([a], [b]) => (a < b ? -1 : 1));
    return stored.flatMap(([key, text]) => attempt(() => [[key, checked(JSON.parse(text))]]) ?? []);
  }

  /**
   * Takes over, once each, the notes that an earlier release stored as one value. Its pages still read that.
   * @param {string} trace
   */
  adopt(trace) {
    const key = `${FORMAT}:${trace}`;
    const [now, before] = [key, `${key}-adopted`].map((name) => this.storage.get(name) ?? "");
    if (now === before) return;
    const [notes, adopted] = [now, before].map((text) => attempt(() => parse(text)[0].notes) ?? []);
    this.#addMissing(trace, without(notes, adopted));
    this.storage.set(`${key}-adopted`, now);
  }

  /**
   * Returns its key.
   * @param {string} trace
   * @param {Note} note
   */
  add(trace, note) {
    const key = [
      Date.now(),
      String(this.#added++).padStart(6, "0"),
      Math.random().toString(36).slice(2),
    ].join("-");
    this.write(trace, key, note);
    return key;
  }

  /**
   * @param {string} trace
   * @param {string} key
   * @param {Note | null} note null deletes it
   */
  write(trace, key, note) {
    this.#isSaved = false;
    if (note) this.storage.set(`${FORMAT}:${trace}:${key}`, JSON.stringify(note));
    else this.storage.delete(`${FORMAT}:${trace}:${key}`);
  }

  /**
   * The text of a file with all notes.
   * @param {string} current the recording that comes first
   */
  save(current) {
    this.traces.forEach((trace) => this.adopt(trace));
    const sheet = (/** @type {string} */ trace) => ({ trace, notes: this.of(trace).map(([, note]) => note) });
    const others = this.traces.filter((trace) => trace !== current).map(sheet);
    this.#isSaved = true;
    const file = { format: FORMAT, version: VERSION, ...sheet(current) };
    return JSON.stringify({ ...file, others: others.filter(({ notes }) => notes.length > 0) }, null, 2);
  }

  /**
   * Adds a file's notes to those that are there, or throws if it is no such file. Those of a recording that the page
   * lacks go to the current one.
   * @param {string} text
   * @param {string} current
   */
  load(text, current) {
    const counts = { all: 0, fresh: 0, elsewhere: 0, foreign: 0 };
    for (const { trace, notes } of parse(text)) {
      const isKnown = this.traces.includes(trace);
      counts.all += notes.length;
      counts.fresh += this.#addMissing(isKnown ? trace : current, notes);
      if (trace !== current) counts[isKnown ? "elsewhere" : "foreign"] += notes.length;
    }
    return counts;
  }

  /**
   * Returns how many were missing.
   * @param {string} trace
   * @param {Note[]} notes
   */
  #addMissing(trace, notes) {
    const present = this.of(trace).map(([, note]) => note);
    return without(notes, present).map((note) => this.add(trace, note)).length;
  }
}

/**
 * @param {Note[]} notes
 * @param {Note[]} known
 */
function without(notes, known) {
  const texts = new Set(known.map((note) => JSON.stringify(note)));
  return notes.filter((note) => !texts.has(JSON.stringify(note)));
}

/**
 * Throws unless it is a note.
 * @param {Record<string, unknown>} value
 * @returns {Note}
 */
function checked({ time, wave, text }) {
  if (typeof time !== "number" || typeof text !== "string") throw new TypeError("not a note");
  return { time, wave: typeof wave === "string" ? wave : null, text };
}

/**
 * Throws unless the text is a file of notes.
 * @param {string} text
 * @returns {Sheet[]}
 */
function parse(text) {
  const file = JSON.parse(text);
  if (file.format !== FORMAT || file.version !== VERSION) throw new TypeError("unknown format");
  return [file, ...(file.others ?? [])].map(({ trace, notes }) => ({ trace, notes: notes.map(checked) }));
}
