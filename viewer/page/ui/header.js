import { button, choice, fill, make } from "./dom.js";

/** @import { Subject } from "./subjects.js" */

export const TABS = [
  ["summary", "Summary"],
  ["timeline", "Timeline"],
  ["code", "Source & ISA"],
  ["events", "Events"],
];

/**
 * @typedef {object} HeaderActions
 * @property {(tab: string) => void} openTab
 * @property {(subject: Subject) => void} open
 * @property {() => void} toggleTheme
 * @property {() => void} showHelp
 */

/** The bar at the top: what is shown, the tabs, and the page's own buttons. */
export class Header {
  #title = make("h1");
  #badges = make("span", "badges");
  #tools = make("div", "header-tools");

  /**
   * @param {Subject[]} subjects
   * @param {HeaderActions} actions
   */
  constructor(subjects, { openTab, open, toggleTheme, showHelp }) {
    this.subjects = subjects;
    this.tabs = TABS.map(([tab, label]) => button({ "data-tab": tab }, () => openTab(tab), label));
    this.chooser = choice(
      "Show",
      subjects.map(({ label }, index) => [String(index), label]),
      (index) => open(subjects[Number(index)]),
    ).select;
    this.element = make(
      "header",
      {},
      make("div", "subject", this.#title, subjects.length > 1 && this.chooser, this.#badges),
      make("nav", { "aria-label": "Views" }, ...this.tabs),
      this.#tools,
      button({ "aria-label": "Light or dark", title: "Light or dark (T)" }, toggleTheme, "◐"),
      button({ "aria-label": "Keys and mouse", title: "Keys and mouse (?)" }, showHelp, "?"),
    );
  }

  /**
   * @param {Subject} subject
   * @param {string[]} badges say that it is not straight from a GPU, or only a part
   * @param {HTMLElement | null} tools
   */
  show(subject, badges, tools) {
    this.#title.textContent = this.#title.title = subject.title;
    this.chooser.value = String(this.subjects.indexOf(subject));
    this.chooser.title = subject.label;
    fill(this.#badges, badges.map(badge));
    fill(this.#tools, [tools]);
  }

  /** @param {string} tab */
  showTab(tab) {
    for (const element of this.tabs) element.ariaCurrent = element.dataset.tab === tab ? "page" : null;
  }
}

/** @param {string} text of which a narrow bar shows only what comes before the colon */
function badge(text) {
  const [, word, rest] = text.match(/^(\w+(?=:)|.*)(.*)$/s) ?? [];
  return make("span", { class: "badge", title: text }, word, make("span", "rest", rest));
}
