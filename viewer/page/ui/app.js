import { equaliseExtents, loadTrace } from "../data/trace.js";
import { comparison } from "../summary/comparison.js";
import { kernelCards } from "../summary/kernels.js";
import { fill, make } from "./dom.js";
import { KEPT, readFragment, writeFragment } from "./fragment.js";
import { Header, TABS } from "./header.js";
import { helpDialog } from "./help.js";
import { BINDINGS } from "./keys.js";
import { Session } from "./session.js";
import { Workspace } from "./workspace.js";

/** @import { Overview } from "../data/types.js" */
/** @import { State } from "./session.js" */

const SIDES = ["Before", "After"];
/** Browsers refuse to rewrite the address at every frame. */
const FRAGMENT_DELAY_MS = 120;

/** The page: one dispatch at a time, or the two of a comparison side by side. */
export class App {
  /** @type {Workspace[]} */
  #spaces = [];
  /** The workspace that takes the keys. */
  #active = 0;
  #dispatch = -1;
  #tab = "summary";
  #fragmentTimer = 0;
  #main = make("main");

  /**
   * @param {HTMLElement} root
   * @param {Overview} overview
   */
  constructor(root, overview) {
    this.overview = overview;
    this.firstDispatch = overview.diff ? 1 : overview.kernels[0].costliest;
    this.help = helpDialog();
    this.header = new Header(overview, {
      openTab: (tab) => this.#openTab(tab),
      openDispatch: (index) => this.#openDispatch(index),
      toggleTheme: () => this.#toggleTheme(),
      showHelp: () => this.help.showModal(),
    });
    fill(root, [this.header.element, this.#main, this.help]);
    const dark = matchMedia("(prefers-color-scheme: dark)");
    dark.addEventListener("change", () => this.#setTheme(dark.matches));
    this.#setTheme(dark.matches);
    addEventListener("hashchange", ({ newURL }) => this.follow(newURL));
    addEventListener("keydown", (press) => this.#onKey(press));
  }

  /**
   * Shows what an address says. By now, a pending rewrite may have replaced it in `location`.
   * @param {string} address
   */
  async follow(address) {
    clearTimeout(this.#fragmentTimer);
    const parameters = new URLSearchParams(new URL(address).hash.slice(1));
    const asked = parseInt(parameters.get("dispatch") ?? "");
    const dispatch = !this.overview.diff && this.overview.dispatches[asked] ? asked : this.firstDispatch;
    if (dispatch !== this.#dispatch) await this.#load(dispatch);
    if (dispatch !== this.#dispatch) return;
    this.#spaces.forEach(({ session }, side) => readFragment(session, parameters, this.#prefix(side)));
    this.#showTab(TABS.find(([tab]) => tab === parameters.get("tab"))?.[0] ?? "summary");
  }

  /** @param {number} dispatch */
  async #load(dispatch) {
    const { overview } = this;
    this.#dispatch = dispatch;
    this.#spaces = [];
    fill(this.#main, [make("p", "loading", "Unpacking the trace…")]);
    const traces = await Promise.all((overview.diff ? [0, 1] : [dispatch]).map(loadTrace));
    // Another one may have been chosen meanwhile.
    if (dispatch !== this.#dispatch) return;
    equaliseExtents(traces);
    this.#spaces = traces.map((trace) => new Workspace(new Session(trace, (tab) => this.#openTab(tab))));
    this.#spaces.forEach(({ session, element }, side) => {
      for (const type of ["pointerdown", "focusin", "wheel"])
        element.addEventListener(type, () => (this.#active = side));
      session.watch(KEPT, () => this.#scheduleFragment());
      session.touch(/** @type {(keyof State)[]} */ (Object.keys(session.state)));
    });
    this.header.showDispatch(
      dispatch,
      traces.map(({ dispatch }) => dispatch.embedded.origin),
      overview.diff ? null : this.#spaces[0].tools,
    );
    fill(this.#main, overview.diff ? this.#sideBySide(overview.diff) : this.#alone());
  }

  #alone() {
    const { overview } = this;
    const [{ summary, element }] = this.#spaces;
    const warnings = overview.warnings.map((warning) => make("p", "notice", warning));
    const kernels =
      overview.dispatches.length > 1 &&
      kernelCards(overview, this.#dispatch, (index) => this.#openDispatch(index));
    return [make("div", "report", ...warnings, kernels, summary), element];
  }

  /** @param {import("../data/report.js").Diff} diff */
  #sideBySide(diff) {
    const title = (/** @type {number} */ side) =>
      make("h2", "side-name", SIDES[side], make("small", {}, this.overview.dispatches[side].place));
    const summaries = this.#spaces.map(({ summary }, side) =>
      make("div", SIDES[side].toLowerCase(), title(side), summary),
    );
    const panes = this.#spaces.map(({ tools, element }, side) => {
      tools.addEventListener("focusin", () => (this.#active = side));
      return make(
        "div",
        `side ${SIDES[side].toLowerCase()}`,
        make("div", "bar", title(side), tools),
        element,
      );
    });
    const sessions = this.#spaces.map(({ session }) => session);
    sessions.forEach((session, side) =>
      session.watch(["view"], () => side === this.#active && matchScale(sessions[1 - side], session)),
    );
    return [
      make(
        "div",
        "report",
        comparison(diff, this.overview.verdict, sessions),
        make("div", "sides", ...summaries),
      ),
      ...panes,
    ];
  }

  /** @param {number} side */
  #prefix(side) {
    return this.overview.diff ? `${SIDES[side].toLowerCase()}.` : "";
  }

  #fragment() {
    const parameters = new URLSearchParams();
    if (this.#dispatch !== this.firstDispatch) parameters.set("dispatch", String(this.#dispatch));
    if (this.#tab !== "summary") parameters.set("tab", this.#tab);
    this.#spaces.forEach(({ session }, side) => writeFragment(session, parameters, this.#prefix(side)));
    return `#${parameters}`;
  }

  #scheduleFragment() {
    clearTimeout(this.#fragmentTimer);
    this.#fragmentTimer = setTimeout(
      () => history.replaceState(null, "", this.#fragment()),
      FRAGMENT_DELAY_MS,
    );
  }

  /** @param {number} index */
  #openDispatch(index) {
    location.hash = new URLSearchParams({ dispatch: String(index), tab: this.#tab }).toString();
  }

  /** @param {string} tab opened as a step that Back undoes */
  #openTab(tab) {
    if (tab === this.#tab) return;
    this.#showTab(tab);
    history.pushState(null, "", this.#fragment());
  }

  /** @param {string} tab */
  #showTab(tab) {
    this.#tab = this.#main.dataset.tab = tab;
    this.header.showTab(tab);
    for (const { session } of this.#spaces) session.set({ tab });
  }

  #toggleTheme() {
    this.#setTheme(document.documentElement.dataset.theme !== "dark");
  }

  /** @param {boolean} isDark */
  #setTheme(isDark) {
    const theme = isDark ? "dark" : "light";
    document.documentElement.dataset.theme = theme;
    for (const { session } of this.#spaces) session.set({ theme });
  }

  /** @param {KeyboardEvent} press */
  #onKey(press) {
    const { target } = press;
    if (press.defaultPrevented || press.ctrlKey || press.metaKey || this.help.open) return;
    if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
      if (press.key === "Escape") target.blur();
      return;
    }
    const key = press.key.length === 1 ? press.key.toLowerCase() : press.key;
    const space = this.#spaces[this.#active];
    const binding = BINDINGS.find(({ keys }) => keys.includes(key));
    const showsTimeline = this.#tab === "timeline" || this.#tab === "events";
    const isForTable =
      key.startsWith("Arrow") && (press.altKey || (target instanceof Element && target.closest(".events")));
    if (TABS[Number(key) - 1]) this.#openTab(TABS[Number(key) - 1][0]);
    else if (key === "t") this.#toggleTheme();
    else if (key === "?") this.help.showModal();
    else if (space && binding && !isForTable && (showsTimeline || binding.anywhere))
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
