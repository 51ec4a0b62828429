import assert from "node:assert/strict";
import { test } from "node:test";
import { demo, report, viewer } from "./fixture.js";
import { assertNear, number } from "./support.js";

const byAddress = new Map(report.listing.map((row) => [row.pc, row]));
const [hottest] = report.hotspots.instructions;
const isaLine = ({ pc }) => `.isa .list .line:has(.address:text-is("${pc}"))`;

test("the listing has the report's costs, also when summed over a range", async () => {
  for (const [state, cost] of [
    [{ cost: "cycles" }, "cycles"],
    [{ cost: "blamed" }, "blame"],
    [{ cost: "cycles", range: "0_999999" }, "cycles"],
  ]) {
    await viewer.open(demo, {
      tab: "code",
      row: report.listing.findIndex(({ pc }) => pc === hottest.pc),
      ...state,
    });
    const lines = await viewer.rows(".isa .list .line");
    assert(lines.length > 30);
    for (const [pc, , cycles, hits, text] of lines) {
      const row = byAddress.get(pc);
      assert.deepEqual([number(cycles), number(hits), text], [row[cost], row.hits, row.text]);
    }
  }
  await viewer.open(demo, { tab: "code", range: "20000_22000" });
  assert(number(await viewer.text(`${isaLine(hottest)} .hits`)) <= 8);
});

test("source and ISA are shaded, and linked both ways and to the timeline", async () => {
  await viewer.open(demo, { tab: "code", cost: "blamed" });
  assert.equal(
    await viewer.page.$eval(isaLine(hottest), (line) => line.style.getPropertyValue("--heat")),
    "1",
  );
  await viewer.click(isaLine(hottest));
  const [[line, share, text]] = await viewer.rows(".source [aria-selected=true]");
  const expected = report.hotspots.lines.find(({ source }) => source.line === hottest.source.line);
  assert.deepEqual([Number(line), text.trim()], [expected.source.line, expected.text.trim()]);
  const blamed = report.listing.reduce((sum, { blame }) => sum + blame, 0);
  assertNear(number(share), (100 * expected.inclusive.blame) / blamed, 0.051);

  await viewer.press("ArrowDown");
  assert.notEqual(await viewer.text(".isa [aria-selected=true] .address"), hottest.pc);

  await viewer.click(".source .line:has-text('share.chunk[pass] = rows')");
  const linked = (await viewer.rows(".isa .linked")).map((cells) => cells[4]);
  assert.equal(linked.filter((text) => text.startsWith("global_load")).length, 6);
  await viewer.press("Enter");
  assert.equal(await viewer.text("nav [aria-current]"), "Timeline");
  assert(linked.includes(await viewer.text(".selection h3")));
});
