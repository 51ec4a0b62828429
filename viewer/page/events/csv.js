/** @param {string | number} cell */
function field(cell) {
  if (typeof cell === "number") return String(cell);
  // A spreadsheet would run a text that starts like a formula.
  const text = /^[=+\-@\t\r]/.test(cell) ? `'${cell}` : cell;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @param {(string | number)[]} cells */
export function csvLine(cells) {
  return `${cells.map(field).join(",")}\r\n`;
}
