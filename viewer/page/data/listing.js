import { bestMatches, parseNumber, plain } from "./match.js";

/** @import { Site, SourceLine } from "./report.js" */
/** @import { Frame, Row, SourceFile } from "./types.js" */

/**
 * Whether a row comes from a source line, itself or by inlining.
 * @param {Row} row
 * @param {Frame | null} line
 */
export function comesFrom(row, line) {
  return line !== null && row.frames.some((frame) => frame[0] === line[0] && frame[1] === line[1]);
}

/** @param {Row} row */
export const mnemonicOf = (row) => row.text.split(" ")[0];

/** @param {string} path */
const partsOf = (path) => path.split("/").filter((part) => part !== "" && part !== ".");

/**
 * Of each path, the shortest end that no other has.
 * @param {string[]} paths
 */
function shortNames(paths) {
  const all = paths.map(partsOf);
  return all.map((parts, index) => {
    for (let length = 1; length <= parts.length; length++) {
      const end = parts.slice(-length).join("/");
      if (all.every((other, at) => at === index || other.slice(-length).join("/") !== end)) return end;
    }
    return paths[index];
  });
}

/** The instructions that ran or were sampled, and their source files. */
export class Listing {
  /** @param {{code: Row[], files: SourceFile[]}} contents */
  constructor({ code, files }) {
    this.code = code;
    this.files = files;
    this.fileNames = shortNames(files.map(({ path }) => path));
  }

  /**
   * The row of an instruction that the report names.
   * @param {Site} site
   */
  rowAt({ pc, code_object }) {
    return this.code.findIndex((row) => row.pc === pc && row.code_object === code_object);
  }

  /**
   * @param {SourceLine | null} source as the report names it
   * @returns {Frame | null}
   */
  frameOf(source) {
    const file = this.files.findIndex(({ path }) => path === source?.path);
    return source && file >= 0 ? [file, source.line] : null;
  }

  /**
   * A row's source line, as `file:line`.
   * @param {Row | undefined} row
   */
  placeOf(row) {
    return row?.source ? this.frameName(row.source) : "";
  }

  /** @param {Frame} frame */
  frameName([file, line]) {
    return `${this.fileNames[file]}:${line}`;
  }

  /**
   * For each row, whether it is the selected one, or else comes from the selected line.
   * @param {number | null} selected
   * @param {Frame | null} line
   */
  rowsSelected(selected, line) {
    if (selected === null && line === null) return null;
    return this.code.map((row, at) => (selected === null ? comesFrom(row, line) : at === selected));
  }

  /**
   * The test for coming from `file:line`, where `file` is any end of the path, or from each line of a chain of
   * inlined calls. Null if the text names no file of the listing.
   * @param {string} text
   * @returns {((row: Row) => boolean) | null}
   */
  lineTest(text) {
    const links = plain(text)
      .split("->")
      .map((link) => {
        const [, path, line] = link.trim().match(/^(.*?):(\d+)(?::\d+)?$/) ?? [];
        const end = partsOf(path ?? "");
        const isNamed = this.files.map(
          (file) => partsOf(plain(file.path)).slice(-end.length).join("/") === end.join("/"),
        );
        return { isNamed, line: Number(line) };
      });
    if (!links.every(({ isNamed, line }) => line >= 0 && isNamed.includes(true))) return null;
    return (row) =>
      links.every(({ isNamed, line }) => row.frames.some((frame) => isNamed[frame[0]] && frame[1] === line));
  }

  /**
   * The rows that a text means. A whole source line, address, instruction or mnemonic matches only itself.
   * @param {string} text
   */
  find(text) {
    const wanted = plain(text);
    const isAtLine = this.lineTest(wanted);
    if (isAtLine) return { matches: this.code.map(isAtLine), isWhole: true };
    const number = parseNumber(wanted);
    const inFile = this.files.map(({ path }) => plain(path).includes(wanted));
    /** @type {(row: Row) => boolean} */
    const holdsIt = Number.isNaN(number)
      ? (row) =>
          wanted.split("…").every((part) => plain(row.text).includes(part)) ||
          row.frames.some(([file]) => inFile[file])
      : (row) => plain(row.text).split(/\W+/).includes(wanted);
    return bestMatches(
      this.code,
      [
        (row) => row.pc !== null && Number(row.pc) === number,
        (row) => plain(mnemonicOf(row)) === wanted,
        (row) => plain(row.text) === wanted,
      ],
      holdsIt,
    );
  }
}
