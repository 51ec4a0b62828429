/** @import { Child } from "./dom.js" */

/**
 * Makes an element of a picture. Strings among the children become text.
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Child | Element)[]} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * Makes a part of a picture work like a button.
 * @param {SVGElement} element
 * @param {string} label
 * @param {() => void} action
 */
export function pressable(element, label, action) {
  element.append(svg("title", {}, label));
  for (const [name, value] of Object.entries({ role: "button", tabindex: "0" }))
    element.setAttribute(name, value);
  element.addEventListener("click", action);
  element.addEventListener("keydown", (press) => press.key === "Enter" && action());
  return element;
}
