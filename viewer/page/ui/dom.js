/** @typedef {Node | string | null | false | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * Makes an element. Strings among the children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes or just the class
 * @param {Child[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const pairs = Object.entries(typeof attributes === "string" ? { class: attributes } : attributes);
  for (const [name, value] of pairs) {
    if (value !== undefined && value !== false && value !== "") element.setAttribute(name, String(value));
  }
  return fill(element, children);
}

/**
 * Replaces an element's children.
 * @template {HTMLElement} T
 * @param {T} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/**
 * Sets style properties, which the page's policy forbids as attributes.
 * @template {HTMLElement | SVGElement} T
 * @param {T} element
 * @param {Record<string, string | number>} properties
 */
export function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, String(value));
  return element;
}

/**
 * @param {string | Attributes} attributes
 * @param {() => void} action
 * @param {Child[]} children
 */
export function button(attributes, action, ...children) {
  const element = make("button", attributes, ...children);
  element.addEventListener("click", action);
  return element;
}

/**
 * A labelled drop-down list.
 * @param {string} label
 * @param {[string, string][]} options each a value and its text
 * @param {(value: string) => void} action
 */
export function choice(label, options, action) {
  const select = make("select", { "aria-label": label });
  setOptions(select, options);
  select.addEventListener("change", () => action(select.value));
  return { select, element: make("label", "choice", label, select) };
}

/**
 * @param {HTMLSelectElement} select
 * @param {[string, string][]} options each a value and its text
 */
export function setOptions(select, options) {
  fill(
    select,
    options.map(([value, text]) => Object.assign(make("option", {}, text), { value })),
  );
}

/**
 * A sentence of the report, with what it has in backticks as code.
 * @param {string} text
 */
export function prose(text) {
  return text.split(/`([^`]*)`/).map((part, at) => (at % 2 ? make("code", {}, part) : part));
}

/** @param {string} colour the name of a colour in `style/colours.css` */
export function swatch(colour) {
  return styled(make("i", "swatch"), { background: cssColour(colour) });
}

/** @param {string} colour the name of a colour in `style/colours.css` */
export function cssColour(colour) {
  return `var(--${colour}, var(--other))`;
}

/** @param {[string, Child][]} pairs names and values; a pair without a value is left out */
export function definitions(pairs) {
  const items = pairs.flatMap(([name, value]) =>
    value ? [make("dt", {}, name), make("dd", {}, value)] : [],
  );
  return make("dl", {}, ...items);
}

/**
 * @param {string} name the table's class
 * @param {[Child, string?][]} columns each a heading and the class of its cells
 * @param {Child[][]} rows
 */
export function table(name, columns, rows) {
  const head = make("tr", {}, ...columns.map(([heading, kind]) => make("th", kind, heading)));
  const body = rows.map((cells) =>
    make("tr", {}, ...cells.map((cell, at) => make("td", columns[at][1], cell))),
  );
  return make("table", name, make("thead", {}, head), fill(make("tbody"), body));
}

/**
 * Offers a text as a file to save.
 * @param {string} name
 * @param {string} type
 * @param {string[]} parts
 */
export function download(name, type, parts) {
  const href = URL.createObjectURL(new Blob(parts, { type }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
