// The event table's filter: `duration > 200 and (mnemonic ~ ds_ or not cause = work)`.

/** @import { Field } from "./fields.js" */
/** @typedef {(event: number) => boolean} Predicate */

const TOKEN = /"(?:[^"]|"")*"|'(?:[^']|'')*'|<=|>=|!=|<>|==|!~|&&|\|\||[()<>=~!]|[^\s()<>=~!&|"']+|\S/g;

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

const SYNONYMS = new Map([
  ["==", "="],
  ["<>", "!="],
  ["contains", "~"],
  ["&&", "and"],
  ["||", "or"],
  ["!", "not"],
]);

/** @param {string} token */
const isOperator = (token) => ON_NUMBERS.has(token) || ON_TEXTS.has(token);

/**
 * A filter for the events that have a value in a column. An empty one is a missing text or iteration.
 * @param {string} name
 * @param {Field} field
 * @param {string | number} value
 */
export function filterFor(name, { texts }, value) {
  if (texts) return `${name} = "${String(value).replaceAll('"', '""')}"`;
  return value === "" ? `not ${name} >= 0` : `${name} = ${value}`;
}

/**
 * Throws a SyntaxError that says what is wrong with the text.
 * @param {string} text
 * @param {Map<string, Field>} fields
 * @returns {Predicate}
 */
export function compileFilter(text, fields) {
  const tokens = (text.toLowerCase().match(TOKEN) ?? []).map((token) => SYNONYMS.get(token) ?? token);
  const take = (/** @type {string} */ token) => tokens[0] === token && tokens.shift();

  function operand() {
    const token = tokens.shift();
    if (token === undefined) throw new SyntaxError("The filter ends where a value should follow.");
    if (isOperator(token) || /^[()&|"']$/.test(token))
      throw new SyntaxError(`Expected a value, not ${token}.`);
    return /^["']/.test(token) ? token.slice(1, -1).replaceAll(token[0] + token[0], token[0]) : token;
  }

  /** @returns {Predicate} */
  function either() {
    const left = both();
    if (!take("or")) return left;
    const right = either();
    return (event) => left(event) || right(event);
  }

  /** @returns {Predicate} */
  function both() {
    const left = term();
    if (!take("and")) return left;
    const right = both();
    return (event) => left(event) && right(event);
  }

  /** @returns {Predicate} */
  function term() {
    if (take("not")) {
      const negated = term();
      return (event) => !negated(event);
    }
    if (take("(")) {
      const inner = either();
      if (!take(")")) throw new SyntaxError("A closing parenthesis is missing.");
      return inner;
    }
    const word = operand();
    if (!isOperator(tokens[0])) return comparison(fields, "instruction", "~", word);
    return comparison(fields, word, tokens.shift() ?? "", operand());
  }

  if (tokens.length === 0) return () => true;
  const predicate = either();
  if (tokens.length > 0) throw new SyntaxError(`Expected "and" or "or" before ${tokens[0]}.`);
  return predicate;
}

/**
 * @param {Map<string, Field>} fields
 * @param {string} name
 * @param {string} operator
 * @param {string} wanted
 * @returns {Predicate}
 */
function comparison(fields, name, operator, wanted) {
  const field = fields.get(name);
  if (!field) throw new SyntaxError(`There is no column ${name}. Use ${[...fields.keys()].join(", ")}.`);
  const { value, texts } = field;
  const limit = wanted.trim() ? Number(wanted.replace(/[,_]/g, "")) : NaN;
  const [onNumbers, onTexts] = [ON_NUMBERS.get(operator), ON_TEXTS.get(operator)];
  if (!texts) {
    if (!onNumbers || Number.isNaN(limit))
      throw new SyntaxError(`Compare ${name} with a number: ${name} > 200.`);
    return (event) => onNumbers(value(event), limit);
  }
  // An address is shown as text, but compares as a number in either radix.
  const isAddress = name === "pc" && onNumbers && !Number.isNaN(limit);
  if (!isAddress && !onTexts) throw new SyntaxError(`${name} is text: use =, != or ~ (contains).`);
  const passes = texts.map((text) =>
    isAddress ? onNumbers(parseInt(text, 16), limit) : onTexts?.(text.toLowerCase(), wanted),
  );
  return (event) => passes[value(event)] === true;
}
