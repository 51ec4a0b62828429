// Links from the report's figures to their instructions.

import { lineName } from "../ui/cards.js";
import { button, make } from "../ui/dom.js";

/** @import { Site } from "../data/report.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Session } from "../ui/session.js" */

/** @param {Site} site */
export function place(site) {
  return make("bdi", {}, lineName(site.source) || site.pc);
}

/**
 * @param {Session} session
 * @param {Site} site
 */
export function visit(session, site) {
  session.jumpToRow(session.trace.listing.rowAt(site));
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
