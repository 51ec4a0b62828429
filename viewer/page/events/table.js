import { button, choice, download, fill, make, table } from "../ui/dom.js";
import { counted, tenths, whole } from "../ui/format.js";
import { csvLine } from "./csv.js";
import { eventFields } from "./fields.js";
import { compileFilter, filterFor } from "./filter.js";
import { cell, firstEvents, groupEvents } from "./query.js";

/** @import { Session } from "../ui/session.js" */
/** @import { Field } from "./fields.js" */

/**
 * @typedef {object} Result
 * @property {string[]} columns
 * @property {string} sorted the column that orders the rows
 * @property {number} length
 * @property {(index: number) => (string | number)[]} cells
 * @property {(index: number) => void} open
 * @property {number} available the rows that there are without a limit
 * @property {string} summary
 */

const PAGE = 100;
/** What a spreadsheet can hold. */
const MOST_EXPORTED = 1_000_000;
const SHOWN_COLUMNS = 9;
const GROUPINGS = [
  "instruction",
  "mnemonic",
  "pc",
  "source",
  "cause",
  "category",
  "wave",
  "iteration",
  "simd",
  "se",
];
const STATISTICS = /** @type {const} */ (["count", "total", "mean", "min", "max"]);

/** The instructions of all embedded waves, filtered, sorted or grouped. */
export class EventTable {
  #limit = PAGE;
  #body = make("div", "scroller");
  #status = make("output", "status");

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.fields = eventFields(session);
    const filter = make("input", {
      class: "filter code",
      "aria-label": "Filter",
      placeholder: "Filter, then Enter: duration > 200 and mnemonic ~ wait",
    });
    filter.addEventListener("change", () => session.set({ filter: filter.value }));
    const groups = GROUPINGS.map((name) => /** @type {[string, string]} */ ([name, name]));
    const grouping = choice("Group by", [["", "nothing"], ...groups], (group) => session.set({ group }));
    const bar = make(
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
    );
    this.element = make("section", "events pane", bar, this.#body);

    session.watch(["tab", "range", "filter", "group", "sort", "loop"], (changed) => {
      if (changed.has("filter")) filter.value = session.state.filter;
      grouping.select.value = session.state.group;
      this.#limit = PAGE;
      if (session.state.tab === "events") this.#draw();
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
      const matches = compileFilter(filter, this.fields);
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
    this.#status.textContent = result.summary + (this.session.state.range ? " in the range" : "");
    const columns = result.columns.slice(0, SHOWN_COLUMNS);
    const rows = Array.from({ length: result.length }, (_, index) => {
      const [first, ...rest] = result
        .cells(index)
        .slice(0, SHOWN_COLUMNS)
        .map((value, at) => {
          return typeof value === "string" ? value : columns[at] === "mean" ? tenths(value) : whole(value);
        });
      return [make("button", "link", first || "(none)"), ...rest];
    });
    const listing = table(
      "results",
      columns.map((name) => [
        this.#heading(name, result.sorted),
        this.fields.get(name)?.texts ? "code" : "number",
      ]),
      rows,
    );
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
    const { origin } = this.session.trace.dispatch.embedded;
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
