// The pieces that the summary's charts are made of.

import { button, cssColour, make, styled } from "../ui/dom.js";

/** @import { Site, SourceLine } from "../data/report.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Session } from "../ui/session.js" */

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
  return make("p", "notice", hint ? `${message} (${hint})` : message);
}

/** @param {SourceLine | null} source */
export function lineName(source) {
  return source ? `${source.path.split("/").at(-1)}:${source.line}` : "";
}

/** @param {Site} site */
export function place(site) {
  return make("bdi", {}, lineName(site.source) || site.pc);
}

/**
 * @param {Session} session
 * @param {Site} site
 */
export function visit(session, site) {
  session.jumpToRow(session.trace.rowAt(site));
}

/**
 * A link to an instruction.
 * @param {Session} session
 * @param {Site} site
 * @param {Child[]} children what it reads, if not the instruction
 */
export function siteLink(session, site, ...children) {
  const attributes = { class: "link site", title: `${site.pc}  ${site.text}`, "data-pc": site.pc };
  const label = children.length > 0 ? children : [make("span", "code", site.text)];
  return button(attributes, () => visit(session, site), ...label);
}
