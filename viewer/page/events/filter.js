// The language of the table's filter and of the search: `duration > 200 and (ds_read or not cause = work)`.

import { parseNumber, plain } from "../data/match.js";

/** @import { Field, Predicate, Table } from "./query.js" */

const COMPARISON = /^(\w+) ?(<=|>=|!=|<>|==|!~|[<>=~]|(?<= )(?:contains|is)(?= ))/;
const QUOTED = /^(?:"(?:[^"]|"")*"|'(?:[^']|'')*')/;
const [AND, OR, NOT] = [/^(?:and\b|&&)/, /^(?:or\b|\|\|)/, /^(?:not\b|!)/];
const CONJUNCTION = /^(?: (?:and|or)\b|&&|\|\|)/;

/** @type {Map<string, (value: number, limit: number) => boolean>} */
const ON_NUMBERS = new Map([
  ["=", (value, limit) => value === limit],
  ["!=", (value, limit) => value !== limit],
  ["<", (value, limit) => value < limit],
  ["<=", (value, limit) => value <= limit],
  [">", (value, limit) => value > limit],
  [">=", (value, limit) => value >= limit],
]);

/** @type {Map<string, (text: string, wanted: string) => boolean>} */
const ON_TEXTS = new Map([
  ["=", (text, wanted) => text === wanted],
  ["!=", (text, wanted) => text !== wanted],
  ["~", (text, wanted) => text.includes(wanted)],
  ["!~", (text, wanted) => !text.includes(wanted)],
]);

const SYNONYMS = new Map(Object.entries({ "==": "=", is: "=", "<>": "!=", contains: "~" }));

/** @param {string} text as a value in a filter */
export const quoted = (text) => `"${text.replaceAll('"', '""')}"`;

/**
 * A filter for the events that have a value in a column. An empty one is a missing text or number.
 * @param {string} name
 * @param {Field} field
 * @param {string | number} value
 */
export function filterFor(name, { texts, meaning }, value) {
  if (texts) return `${name} ${meaning ? "is" : "="} ${quoted(String(value))}`;
  return value === "" ? `not ${name} >= 0` : `${name} = ${value}`;
}

/**
 * What a search finds: the same as that filter, or nothing if it is faulty. Null without a text.
 * @param {string} text
 * @param {Table} table
 * @returns {Predicate | null}
 */
export function searchTest(text, table) {
  if (!text.trim()) return null;
  try {
    return compileFilter(text, table);
  } catch (error) {
    if (error instanceof SyntaxError) return () => false;
    throw error;
  }
}

/**
 * Throws a SyntaxError that says what is wrong with the text.
 * @param {string} text
 * @param {Table} table
 * @returns {Predicate}
 */
export function compileFilter(text, table) {
  const wanted = plain(text);
  if (!wanted) return () => true;
  // A name that was pasted may hold parentheses, operators and words of the language.
  const named = find(table, wanted);
  if (named.isWhole) return named.test;
  try {
    return new Parser(wanted, table).parse();
  } catch (error) {
    if (error instanceof SyntaxError && !named.isEmpty) return named.test;
    throw error;
  }
}

/**
 * What a text means by itself. If that is nothing, it may still be a whole cell of some column.
 * @param {Table} table
 * @param {string} wanted
 */
function find(table, wanted) {
  const found = table.find(wanted);
  if (!found.isEmpty || !wanted) return found;
  const column = [...table.fields].find(([, { texts }]) => texts?.some((text) => plain(text) === wanted));
  if (!column) return found;
  return { test: comparison(column[0], column[1], "is", wanted), isWhole: true, isEmpty: false };
}

class Parser {
  /**
   * @param {string} text
   * @param {Table} table
   */
  constructor(text, table) {
    this.rest = text;
    this.table = table;
  }

  parse() {
    const predicate = this.#either();
    if (this.rest) throw new SyntaxError(`Expected "and" or "or" before ${this.rest}.`);
    return predicate;
  }

  /** @param {RegExp} pattern passed over, if the rest starts with it */
  #take(pattern) {
    const match = this.rest.match(pattern);
    if (match) this.rest = this.rest.slice(match[0].length).trimStart();
    return match;
  }

  /** @returns {Predicate} */
  #either() {
    const left = this.#both();
    if (!this.#take(OR)) return left;
    const right = this.#either();
    return (event) => left(event) || right(event);
  }

  /** @returns {Predicate} */
  #both() {
    const left = this.#term();
    if (!this.#take(AND)) return left;
    const right = this.#both();
    return (event) => left(event) && right(event);
  }

  /** @returns {Predicate} */
  #term() {
    if (this.#take(NOT)) {
      const negated = this.#term();
      return (event) => !negated(event);
    }
    if (this.#take(/^\(/)) {
      const inner = this.#either();
      if (!this.#take(/^\)/)) throw new SyntaxError("A closing parenthesis is missing.");
      return inner;
    }
    const { fields } = this.table;
    const [, name, operator] = this.rest.match(COMPARISON) ?? [];
    const field = fields.get(name);
    if (field && this.#take(COMPARISON)) return comparison(name, field, operator, this.#value());
    const found = find(this.table, this.#value());
    if (name && found.isEmpty)
      throw new SyntaxError(`There is no column ${name}. Use ${[...fields.keys()].join(", ")}.`);
    return found.test;
  }

  /** A text in quotes, or all up to the next conjunction or the end of the enclosing parentheses. */
  #value() {
    const [text] = this.#take(QUOTED) ?? [];
    if (text) return plain(text.slice(1, -1).replaceAll(text[0] + text[0], text[0]));
    if (/^["']/.test(this.rest)) throw new SyntaxError("A closing quote is missing.");
    let [end, depth] = [0, 0];
    for (; end < this.rest.length; end++) {
      depth += Number(this.rest[end] === "(") - Number(this.rest[end] === ")");
      if (depth < 0 || (depth === 0 && CONJUNCTION.test(this.rest.slice(end, end + 5)))) break;
    }
    const value = this.rest.slice(0, end).trim();
    if (!value) throw new SyntaxError("The filter ends where a value should follow.");
    this.rest = this.rest.slice(end).trimStart();
    return value;
  }
}

/**
 * @param {string} name
 * @param {Field} field
 * @param {string} written the operator
 * @param {string} wanted
 * @returns {Predicate}
 */
function comparison(name, { value, texts, parse = parseNumber, meaning }, written, wanted) {
  const operator = SYNONYMS.get(written) ?? written;
  const limit = parse(wanted);
  const [onNumbers, onTexts] = [ON_NUMBERS.get(operator), ON_TEXTS.get(operator)];
  if (!texts) {
    if (!onNumbers || Number.isNaN(limit))
      throw new SyntaxError(`Compare ${name} with a number: ${name} > 200.`);
    return (event) => onNumbers(value(event), limit);
  }
  const meant = written !== "is" && onTexts ? meaning?.(wanted) : null;
  if (meant) return operator.startsWith("!") ? (event) => !meant(event) : meant;
  // An address is shown as text, but compares as a number in either radix.
  const isAddress = name === "pc" && onNumbers && !Number.isNaN(limit);
  if (!isAddress && !onTexts) throw new SyntaxError(`${name} is text: use =, != or ~ (contains).`);
  const passes = texts.map((text) =>
    isAddress ? onNumbers(parseInt(text, 16), limit) : onTexts?.(plain(text), wanted),
  );
  return (event) => passes[value(event)] === true;
}
