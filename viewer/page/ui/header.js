import { button, choice, fill, make } from "./dom.js";

/** @import { Overview } from "../data/types.js" */

export const TABS = [
  ["summary", "Summary"],
  ["timeline", "Timeline"],
  ["code", "Source & ISA"],
  ["events", "Events"],
];

/**
 * @typedef {object} HeaderActions
 * @property {(tab: string) => void} openTab
 * @property {(index: number) => void} openDispatch
 * @property {() => void} toggleTheme
 * @property {() => void} showHelp
 */

/** The bar at the top: what is shown, the tabs, and the page's own buttons. */
export class Header {
  #subject = make("div", "subject");
  #tools = make("div", "header-tools");

  /**
   * @param {Overview} overview
   * @param {HeaderActions} actions
   */
  constructor(overview, { openTab, openDispatch, toggleTheme, showHelp }) {
    this.overview = overview;
    this.tabs = TABS.map(([tab, label]) => button({ "data-tab": tab }, () => openTab(tab), label));
    /** @type {[string, string][]} */
    const options = overview.dispatches.map(({ kernel, place }, index) => [
      String(index),
      `${place}: ${kernel.slice(0, 60)}`,
    ]);
    this.dispatches = choice("Dispatch", options, (index) => openDispatch(Number(index)));
    this.element = make(
      "header",
      {},
      this.#subject,
      make("nav", { "aria-label": "Views" }, ...this.tabs),
      this.#tools,
      button({ "aria-label": "Light or dark", title: "Light or dark (T)" }, toggleTheme, "◐"),
      button({ "aria-label": "Keys and mouse", title: "Keys and mouse (?)" }, showHelp, "?"),
    );
  }

  /**
   * @param {number} index
   * @param {(string | null)[]} origins the labels of what is not straight from a GPU
   * @param {HTMLElement | null} tools
   */
  showDispatch(index, origins, tools) {
    const { dispatches, diff } = this.overview;
    const { kernel } = dispatches[index];
    const badges = [...new Set(origins)].map((origin) => origin && make("span", "badge", origin));
    this.dispatches.select.value = String(index);
    fill(this.#subject, [
      make("h1", { title: kernel }, kernel),
      dispatches.length > 1 && !diff && this.dispatches.select,
      ...badges,
    ]);
    fill(this.#tools, [tools]);
  }

  /** @param {string} tab */
  showTab(tab) {
    for (const element of this.tabs) element.ariaCurrent = element.dataset.tab === tab ? "page" : null;
  }
}
