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
  const [[line, share, , text]] = await viewer.rows(".source [aria-selected=true]");
  const expected = report.hotspots.lines.find(({ source }) => source.line === hottest.source.line);
  assert.deepEqual([Number(line), text.trim()], [expected.source.line, expected.text.trim()]);
  const blamed = report.listing.reduce((sum, { blame }) => sum + blame, 0);
  assertNear(number(share), (100 * expected.self.blame) / blamed, 0.051);

  await viewer.press("ArrowDown");
  assert.notEqual(await viewer.text(".isa [aria-selected=true] .address"), hottest.pc);

  await viewer.click(".source .line:has-text('share.chunk[pass] = rows')");
  const linked = (await viewer.rows(".isa .linked")).map((cells) => cells[4]);
  assert.equal(linked.filter((text) => text.startsWith("global_load")).length, 6);
  await viewer.press("Enter");
  assert.equal(await viewer.text("nav [aria-current]"), "Timeline");
  assert(linked.includes(await viewer.text(".selection h3")));
});

test("the lines are ranked and shaded as in the report, and the code opens on the first", async () => {
  const { lines } = report.hotspots;
  const names = lines.map(({ source }) => `synthetic_gemm.hip:${source.line}`).slice(0, 8);
  await viewer.reopen(demo, { tab: "code" });
  assert.equal(await viewer.text(".isa .heads .cost"), "Pipe idle");
  const offered = await viewer.page.locator("[aria-label='Top lines'] option").allTextContents();
  assert.deepEqual(
    offered.slice(1, 9).map((text) => text.split(" ")[0]),
    names,
  );
  assert.equal(await viewer.count(`.source .list .address:text-is("${lines[0].source.line}")`), 1);

  await viewer.press("1");
  assert.deepEqual(
    (await viewer.rows(".hot-lines tbody tr")).slice(0, 8).map(([name]) => name),
    names,
  );
  await viewer.click(".hot-lines tbody tr:nth-child(2) button");
  assert.equal(Number(await viewer.text(".source [aria-selected=true] .address")), lines[1].source.line);
});

test("a cost that a range cannot have stays chosen, and says what it covers", async () => {
  await viewer.open(demo, { tab: "code", cost: "blamed", range: "20000_22000" });
  assert.equal(await viewer.page.inputValue("[aria-label='Shade by']"), "blamed");
  assert.match(await viewer.text(".isa .bar .hint"), /in the whole trace: this is not known for a range/);
  await viewer.choose("Shade by", "stalled");
  assert.deepEqual(
    [await viewer.text(".isa .heads .cost"), await viewer.text(".isa .bar .hint")],
    ["Stalled", "in the range"],
  );
});
