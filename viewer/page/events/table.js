import { bar } from "../ui/cards.js";
import { button, choice, download, fill, make, table } from "../ui/dom.js";
import { counted, distinct, tenths, whole } from "../ui/format.js";
import { csvLine } from "./csv.js";
import { compileFilter, filterFor } from "./filter.js";
import { cell, firstEvents, groupEvents } from "./query.js";

/** @import { Session } from "../ui/session.js" */
/** @import { Field, Table } from "./query.js" */

/**
 * @typedef {object} Result
 * @property {string[]} columns
 * @property {string[]} shown those on the screen
 * @property {string} sorted the column that orders the rows
 * @property {number} length
 * @property {(index: number) => (string | number)[]} cells
 * @property {(index: number) => void} open
 * @property {number} available the rows that there are without a limit
 * @property {string} summary
 */

const PAGE = 100;
const LONGEST_CELL = 50;
/** What a spreadsheet can hold. */
const MOST_EXPORTED = 1_000_000;
/** Numbers that name something, and so get no separators. */
const IDENTIFIERS = ["pid", "thread", "queue", "stream", "dispatch", "correlation"];
const STATISTICS = /** @type {const} */ (["count", "total", "mean", "min", "max"]);

/** The embedded events, filtered, sorted or grouped. */
export class EventTable {
  #limit = PAGE;
  #body = make("div", "scroller");
  #status = make("output", "status");

  /**
   * @param {Session} session
   * @param {Table} definition
   */
  constructor(session, definition) {
    this.session = session;
    this.definition = definition;
    this.fields = definition.fields;
    const filter = make("input", {
      class: "filter code",
      "aria-label": "Filter",
      placeholder: `Filter, then Enter: ${definition.example}`,
    });
    filter.addEventListener("change", () => session.set({ filter: filter.value }));
    const groups = definition.groupings.map((name) => /** @type {[string, string]} */ ([name, name]));
    const grouping = choice("Group by", [["", "nothing"], ...groups], (group) => session.set({ group }));
    const controls = make(
      "div",
      "bar",
      filter,
      grouping.element,
      button(
        { title: "The longest first" },
        () => session.set({ group: "", sort: "-duration" }),
        "Top events",
      ),
      button({}, () => this.#export(), "Export CSV"),
      this.#status,
      make("span", "hint", `Times are in ${definition.unit}`),
    );
    this.element = make("section", "events pane", controls, this.#body);

    session.watch(["tab", "range", "wave", "filter", "group", "sort", "loop"], (changed) => {
      if (changed.has("filter")) filter.value = session.state.filter;
      grouping.select.value = session.state.group;
      this.#limit = PAGE;
      if (session.state.tab !== "events") return;
      this.#draw();
      this.#body.scrollTop = 0;
    });
  }

  /**
   * The rows, unless the filter is faulty; the status line then says why.
   * @param {number} limit
   */
  #query(limit) {
    const { filter, group } = this.session.state;
    this.#status.classList.remove("error");
    try {
      const matches = compileFilter(filter, this.definition);
      const field = this.fields.get(group);
      return field ? this.#grouped(matches, field, limit) : this.#listed(matches, limit);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      this.#status.classList.add("error");
      this.#status.textContent = error.message;
      return null;
    }
  }

  /**
   * @param {(event: number) => boolean} matches
   * @param {number} limit
   * @returns {Result}
   */
  #listed(matches, limit) {
    const { sort } = this.session.state;
    const sorted = this.fields.has(sort.replace("-", "")) ? sort : "time";
    const field = /** @type {Field} */ (this.fields.get(sorted.replace("-", "")));
    const { events, count } = firstEvents(this.session, matches, {
      field,
      descending: sorted[0] === "-",
      limit,
    });
    const fields = [...this.fields.values()];
    return {
      columns: [...this.fields.keys()],
      shown: this.definition.shown,
      sorted,
      length: events.length,
      cells: (index) => fields.map((field) => cell(field, field.value(events[index]))),
      open: (index) => this.session.jumpTo(events[index]),
      available: count,
      summary: counted(count, "event"),
    };
  }

  /**
   * @param {(event: number) => boolean} matches
   * @param {Field} field
   * @param {number} limit
   * @returns {Result}
   */
  #grouped(matches, field, limit) {
    const { group, sort, filter } = this.session.state;
    const columns = [group, ...STATISTICS];
    const sorted = columns.includes(sort.replace("-", "")) ? sort : "-total";
    const [column, sign] = [columns.indexOf(sorted.replace("-", "")), sorted[0] === "-" ? -1 : 1];
    const groups = groupEvents(this.session, matches, field);
    const rows = groups
      .map((entry) => [cell(field, entry.key), ...STATISTICS.map((name) => entry[name])])
      .sort((a, b) => sign * (Number(a[column] > b[column]) - Number(a[column] < b[column])));
    const count = groups.reduce((sum, entry) => sum + entry.count, 0);
    const open = (/** @type {number} */ index) => {
      const member = filterFor(group, field, rows[index][0]);
      this.session.set({ group: "", filter: filter.trim() ? `(${filter}) and ${member}` : member });
    };
    return {
      columns,
      shown: columns,
      sorted,
      length: Math.min(limit, rows.length),
      cells: (index) => rows[index],
      open,
      available: rows.length,
      summary: `Durations of ${counted(count, "event")} in ${counted(rows.length, "group")}`,
    };
  }

  #draw() {
    const result = this.#query(this.#limit);
    if (!result) return void fill(this.#body, []);
    this.#status.textContent = result.summary + this.session.coverage();
    const listing = this.#listing(result);
    [...listing.tBodies[0].rows].forEach((row, index) =>
      row.addEventListener("click", () => result.open(index)),
    );
    const showMore = () => {
      this.#limit *= 2;
      this.#draw();
    };
    const focused = this.#body.contains(document.activeElement);
    fill(this.#body, [listing, result.length < result.available && button("more", showMore, "Show more")]);
    if (focused)
      /** @type {HTMLElement | null} */ (listing.querySelector(".sorted"))?.focus({ preventScroll: true });
  }

  /**
   * Rows that are ranked by a time or a count have it as a bar too.
   * @param {Result} result
   */
  #listing({ columns, shown, sorted, length, cells }) {
    const all = Array.from({ length }, (_, index) => cells(index));
    const ranking = sorted.match(/^-(duration|charged|stalled|count|total|mean|min|max)$/)?.[1];
    const ranked = columns.indexOf(ranking ?? "");
    const texts = shown.map((name) =>
      this.#column(
        name,
        all.map((values) => values[columns.indexOf(name)]),
      ),
    );
    const rows = all.map((values, at) => {
      const [first, ...rest] = texts.map((column) => column[at]);
      const chart = ranking ? [bar(Number(values[ranked]) / Number(all[0][ranked]), "density")] : [];
      return [make("button", "link", first || "(none)"), ...rest, ...chart];
    });
    /** @type {[import("../ui/dom.js").Child, string][]} */
    const headings = shown.map((name) => [
      this.#heading(name, sorted),
      this.fields.get(name)?.texts ? "code" : "number",
    ]);
    return table("results", ranking ? [...headings, ["", "chart"]] : headings, rows);
  }

  /**
   * A column's cells. Long texts are cut where they are alike.
   * @param {string} name
   * @param {(string | number)[]} values
   */
  #column(name, values) {
    const field = this.fields.get(name);
    if (field?.texts) {
      const texts = values.map(String);
      const cut = distinct(texts, LONGEST_CELL, field.brief);
      return cut.map((text, at) => (text === texts[at] ? text : make("span", { title: texts[at] }, text)));
    }
    const format = name === "mean" ? tenths : IDENTIFIERS.includes(name) ? String : whole;
    return values.map((value) => (typeof value === "number" ? format(value) : value));
  }

  /**
   * @param {string} name
   * @param {string} sorted
   */
  #heading(name, sorted) {
    const arrow = sorted === name ? " ▲" : sorted === `-${name}` ? " ▼" : "";
    const sort = sorted === `-${name}` ? name : `-${name}`;
    return button(arrow ? "link sorted" : "link", () => this.session.set({ sort }), name + arrow);
  }

  #export() {
    const result = this.#query(MOST_EXPORTED);
    if (!result) return;
    // The label must travel with the data.
    const { origin } = this.session.trace;
    const [heading, label] = origin ? [["origin"], [origin]] : [[], []];
    const lines = Array.from({ length: result.length }, (_, index) =>
      csvLine([...result.cells(index), ...label]),
    );
    download("events.csv", "text/csv", [csvLine([...result.columns, ...heading]), lines.join("")]);
    const rest =
      result.length < result.available ? ` of ${whole(result.available)}; att-launch export writes all` : "";
    this.#status.textContent = `Exported ${counted(result.length, "row")}${rest}`;
  }
}
