import { fill, make } from "./dom.js";
import { KEPT, PORTABLE, readFragment, writeFragment } from "./fragment.js";
import { Header, TABS } from "./header.js";
import { helpDialog } from "./help.js";
import { BINDINGS } from "./keys.js";
import { Notebook } from "./notebook.js";
import { Storage } from "./storage.js";
import { subjectsOf } from "./subjects.js";
import { Theme } from "./theme.js";
import { Workspace } from "./workspace.js";

/** @import { Overview } from "../data/types.js" */
/** @import { Session } from "./session.js" */
/** @import { Loaded, Subject } from "./subjects.js" */

const SIDES = ["Before", "After"];
/** Browsers refuse to rewrite the address at every frame. */
const FRAGMENT_DELAY_MS = 120;
/** How far keys scroll the summary, in heights of the window. */
const SUMMARY_STEPS = new Map(
  Object.entries({ PageDown: 0.85, PageUp: -0.85, ArrowDown: 0.08, ArrowUp: -0.08, End: 1e4, Home: -1e4 }),
);

/** The page: one of its subjects at a time. */
export class App {
  /** @type {Workspace[]} */
  #spaces = [];
  /** The workspace that takes the keys. */
  #active = 0;
  /** @type {Subject | null} */
  #subject = null;
  /** Settles when the subject is shown, or when another one has been chosen. */
  #loading = Promise.resolve();
  #tab = "summary";
  #fragmentTimer = 0;
  #main = make("main");
  #report = make("div", "report");
  /** How far the summary is scrolled, which a browser forgets while it is not displayed. */
  #reportTop = 0;

  /**
   * @param {HTMLElement} root
   * @param {Overview} overview
   */
  constructor(root, overview) {
    const storage = new Storage();
    const { subjects, first } = subjectsOf(overview);
    const recordings = [...(overview.run?.passes ?? []), ...overview.dispatches];
    this.overview = overview;
    this.subjects = subjects;
    this.first = first;
    this.notebook = new Notebook(
      storage,
      recordings.map(({ id }) => id),
    );
    this.theme = new Theme(storage, (theme) => this.#spaces.forEach(({ session }) => session.set({ theme })));
    this.help = helpDialog();
    this.header = new Header(subjects, {
      openTab: (tab) => this.#openTab(tab),
      open: ({ kind, index }) => this.#open(kind, index),
      toggleTheme: () => this.theme.toggle(),
      showHelp: () => this.help.showModal(),
    });
    fill(root, [this.header.element, this.#main, this.help]);
    addEventListener("hashchange", ({ newURL }) => this.follow(newURL));
    addEventListener("keydown", (press) => this.#onKey(press));
    // As when the user goes to the address to copy it.
    addEventListener("blur", () => this.#fragmentTimer && this.#writeFragment());
    addEventListener("beforeunload", (leaving) => this.notebook.isAtRisk && leaving.preventDefault());
    addEventListener("storage", () => this.#spaces.forEach(({ notes }) => notes.draw()));
    this.#report.addEventListener("scroll", () => {
      if (this.#report.clientHeight === 0) return;
      this.#reportTop = Math.round(this.#report.scrollTop);
      this.#scheduleFragment();
    });
  }

  /**
   * Shows what an address says.
   * @param {string} address
   */
  async follow(address) {
    this.#cancelFragment();
    // A rewrite that was pending may have replaced it by now, and a reload would show that.
    if (address !== location.href) history.replaceState(null, "", address);
    const parameters = new URLSearchParams(new URL(address).hash.slice(1));
    const subject =
      this.subjects.find(({ kind, index }) => parameters.get(kind) === String(index)) ?? this.first;
    if (subject !== this.#subject) this.#loading = this.#load(subject);
    await this.#loading;
    if (subject !== this.#subject) return;
    this.#spaces.forEach(({ session }, side) => readFragment(session, parameters, this.#prefix(side)));
    this.#reportTop = Number(parameters.get("top")) || 0;
    this.#showTab(TABS.find(([tab]) => tab === parameters.get("tab"))?.[0] ?? "summary");
    const [{ session }] = this.#spaces;
    const row = session.trace.listing.code.findIndex(({ pc }) => pc !== null && pc === parameters.get("pc"));
    if (row >= 0) session.jumpToRow(row);
  }

  /** @param {Subject} subject */
  async #load(subject) {
    this.#subject = subject;
    this.#spaces = [];
    fill(this.#main, [make("p", "loading", "Unpacking…")]);
    const loaded = await subject.load(
      {
        openTab: (tab) => this.#openTab(tab),
        openDispatch: (index, pc) => this.#open("dispatch", index, pc),
      },
      (kind, index) => this.#open(kind, index),
    );
    // Another one may have been chosen meanwhile.
    if (subject !== this.#subject) return;
    this.#active = 0;
    this.#spaces = loaded.sides.map((side) => new Workspace(side.session, side.presentation, this.notebook));
    this.#spaces.forEach(({ session, element, tools, presentation }, side) => {
      for (const part of [element, tools, presentation.summary])
        for (const type of ["pointerdown", "focusin", "wheel"])
          part.addEventListener(type, () => (this.#active = side), { passive: true });
      session.set({ theme: this.theme.name });
      session.watch(KEPT, () => this.#scheduleFragment());
      session.touch(session.keys);
    });
    const traces = this.#spaces.map(({ session }) => session.trace);
    const badges = new Set(
      traces.flatMap(({ origin, selection }) => [origin, selection && `only ${selection}`]),
    );
    const [isPair, labels] = [this.#spaces.length > 1, [...badges].flatMap((badge) => badge || [])];
    this.header.show(subject, labels, isPair ? null : this.#spaces[0].tools);
    const name = [subject.title.slice(0, 100), ...labels.map((label) => `(${label})`)].join(" ");
    document.title = `${name} - att-launch ${isPair ? "diff" : "view"}`;
    const warnings = this.overview.warnings.map((warning) => make("p", "notice", warning));
    const { summary, panes } = isPair
      ? this.#sideBySide(loaded)
      : { summary: this.#spaces[0].presentation.summary, panes: [this.#spaces[0].element] };
    fill(this.#main, [fill(this.#report, [...warnings, ...loaded.preface, summary]), ...panes]);
  }

  /** @param {Loaded} loaded */
  #sideBySide({ sides }) {
    const title = (/** @type {number} */ side) =>
      make("h2", "side-name", SIDES[side], make("small", {}, sides[side].place));
    const summaries = sides.map(({ presentation }, side) =>
      make("div", SIDES[side].toLowerCase(), title(side), presentation.summary),
    );
    const panes = this.#spaces.map(({ tools, element }, side) =>
      make("div", `side ${SIDES[side].toLowerCase()}`, make("div", "bar", title(side), tools), element),
    );
    sides.forEach(({ session }, side) =>
      session.watch(["view"], () => side === this.#active && matchScale(sides[1 - side].session, session)),
    );
    return { summary: make("div", "sides", ...summaries), panes };
  }

  /** @param {number} side */
  #prefix(side) {
    return this.overview.comparison ? `${SIDES[side].toLowerCase()}.` : "";
  }

  #parameters() {
    const parameters = new URLSearchParams();
    if (this.#subject && this.#subject !== this.first)
      parameters.set(this.#subject.kind, String(this.#subject.index));
    if (this.#tab !== "summary") parameters.set("tab", this.#tab);
    else if (this.#reportTop > 0) parameters.set("top", String(this.#reportTop));
    this.#spaces.forEach(({ session }, side) => writeFragment(session, parameters, this.#prefix(side)));
    return parameters;
  }

  #cancelFragment() {
    clearTimeout(this.#fragmentTimer);
    this.#fragmentTimer = 0;
  }

  #writeFragment() {
    this.#cancelFragment();
    if (this.#spaces.length > 0) history.replaceState(null, "", `#${this.#parameters()}`);
  }

  #scheduleFragment() {
    this.#cancelFragment();
    this.#fragmentTimer = setTimeout(() => this.#writeFragment(), FRAGMENT_DELAY_MS);
  }

  /**
   * Goes to another subject, as a step that Back undoes.
   * @param {string} kind
   * @param {number} index
   * @param {string} [pc] the instruction to show there
   */
  #open(kind, index, pc) {
    this.#writeFragment();
    const carried = kind === this.#subject?.kind ? PORTABLE : ["tab"];
    const kept = [...new URLSearchParams(location.hash.slice(1))].filter(([key]) =>
      carried.includes(key.replace(/^\w+\./, "")),
    );
    const wanted = pc ? Object.entries({ tab: "timeline", pc }) : kept;
    location.hash = new URLSearchParams([[kind, String(index)], ...wanted]).toString();
  }

  /** @param {string} tab opened as a step that Back undoes */
  #openTab(tab) {
    if (tab === this.#tab) return;
    this.#showTab(tab);
    history.pushState(null, "", `#${this.#parameters()}`);
  }

  /** @param {string} tab */
  #showTab(tab) {
    this.#tab = this.#main.dataset.tab = tab;
    this.header.showTab(tab);
    for (const { session } of this.#spaces) session.set({ tab });
    // By then the cards that follow the state are filled.
    const top = this.#reportTop;
    if (tab === "summary") requestAnimationFrame(() => (this.#report.scrollTop = top));
  }

  /** @param {KeyboardEvent} press */
  #onKey(press) {
    const { target } = press;
    // Windows reports AltGr, which some layouts need for brackets, as Ctrl and Alt.
    const isShortcut =
      (press.ctrlKey && !press.altKey && !press.getModifierState("AltGraph")) || press.metaKey;
    if (press.defaultPrevented || isShortcut || this.help.open) return;
    const key = press.key.length === 1 ? press.key.toLowerCase() : press.key;
    const isForList = target instanceof HTMLSelectElement && key.length > 1 && !key.startsWith("Page");
    if (target instanceof HTMLInputElement || isForList) {
      if (key === "Escape") target.blur();
      return;
    }
    const space = this.#spaces[this.#active];
    const binding = BINDINGS.find(({ keys }) => keys.includes(key));
    const showsTimeline = this.#tab === "timeline" || this.#tab === "events";
    const isForBrowser =
      key.length > 1 &&
      key !== "Escape" &&
      (press.altKey || (target instanceof Element && target.closest(".events, .report .scroller")));
    const step = this.#tab === "summary" ? SUMMARY_STEPS.get(key) : undefined;
    if (isForBrowser) return;
    if (TABS[Number(key) - 1]) this.#openTab(TABS[Number(key) - 1][0]);
    else if (key === "t") this.theme.toggle();
    else if (key === "?") this.help.showModal();
    else if (step) this.#report.scrollBy(0, step * this.#report.clientHeight);
    else if (space && binding && (showsTimeline || binding.anywhere))
      binding.act(space, binding.keys.indexOf(key));
    else return;
    press.preventDefault();
  }
}

/**
 * Gives one side of a comparison the other's zoom, so that equal widths are equal times.
 * @param {Session} follower
 * @param {Session} leader
 */
function matchScale(follower, leader) {
  const span = (/** @type {Session} */ { state: { view } }) => view[1] - view[0];
  if (Math.abs(span(leader) - span(follower)) > 1) follower.zoom(span(leader) / span(follower));
}
