// The pieces that the summaries' charts are made of.

import { cssColour, make, prose, styled } from "./dom.js";
import { percent, whole } from "./format.js";

/** @import { Finding, Site, SourceLine } from "../data/report.js" */
/** @import { Child } from "./dom.js" */

/**
 * @param {string} name the card's class
 * @param {string} title
 * @param {string} note what its figures are
 * @param {Child[]} children
 */
export function card(name, title, note, ...children) {
  return make("section", `card ${name}`, make("h2", {}, title, make("small", {}, note)), ...children);
}

/**
 * @param {string} label
 * @param {string} value
 * @param {string} note
 */
export function tile(label, value, note) {
  return make("div", "tile", make("span", {}, label), make("strong", {}, value), make("small", {}, note));
}

/**
 * @param {number} share of the full width, from 0 to 1
 * @param {string} colour
 */
export function bar(share, colour) {
  const width = `${100 * Math.min(1, share || 0)}%`;
  return make("span", "gauge", styled(make("i"), { width, background: cssColour(colour) }));
}

/** @param {import("../data/report.js").Warning} warning */
export function notice({ message, hint }) {
  return make("p", "notice", ...prose(hint ? `${message} (${hint})` : message));
}

/** @param {SourceLine | null} source */
export function lineName(source) {
  return source ? `${source.path.split("/").at(-1)}:${source.line}` : "";
}

/**
 * @param {Finding[]} findings
 * @param {(site: Site, ...children: Child[]) => HTMLElement} link leads to an instruction
 */
export function findingList(findings, link) {
  const items = findings.map(({ title, evidence, advice, cycles, share, classes, site }) => {
    // A finding about the launch has no cycles, and one from counters has only a share.
    const figures =
      cycles > 0
        ? [make("strong", {}, whole(cycles)), make("small", {}, percent(share))]
        : [make("strong", {}, percent(share))];
    const hasCost = cycles > 0 || (!site && share > 0);
    return make(
      "li",
      {},
      make("div", "cost", ...(hasCost ? [...figures, bar(share, classes[0] ?? "hot")] : [])),
      make(
        "div",
        {},
        make("h3", {}, ...(site ? [link(site, ...prose(title))] : prose(title))),
        make("p", "hint", ...prose(evidence)),
        make("p", {}, make("b", {}, "Try: "), ...prose(advice)),
        site && link(site, make("span", "code", `${lineName(site.source) || site.pc}  ${site.text}`)),
      ),
    );
  });
  return make("ol", "finding-list", ...items);
}
