import assert from "node:assert/strict";
import { test } from "node:test";
import { bundle, demo, readJson, readWave, report, viewer, waveNames } from "./fixture.js";
import { launch, number } from "./support.js";

/** The bundle has a barrier twice, and the page once, so these tests leave barriers out. */
const NO_BARRIERS = "not s_barrier";
const records = waveNames
  .flatMap((name) => readWave(name).records)
  .filter(({ text }) => text !== "s_barrier");
const matches = async () => number(await viewer.text(".status"));

test("the table holds every instruction, and filters them", async () => {
  await viewer.open(demo, { tab: "events" });
  assert.equal(await matches(), report.coverage.instructions);
  for (const [filter, passes] of [
    ["duration > 200", ({ duration }) => duration > 200],
    ["DURATION<=4 && time >= 50,000", ({ duration, time }) => duration <= 4 && time >= 50000],
    [
      "(mnemonic ~ MFMA or ds_read) and stall != 0",
      ({ text, stall }) => /mfma|ds_read/.test(text) && stall !== 0,
    ],
    ['instruction = "s_waitcnt vmcnt(5)"', ({ text }) => text === "s_waitcnt vmcnt(5)"],
  ]) {
    await viewer.enter("Filter", `${NO_BARRIERS} and ${filter}`);
    assert.equal(await matches(), records.filter(passes).length, filter);
  }
  const [hottest] = report.hotspots.instructions;
  await viewer.enter("Filter", `pc = ${Number(hottest.pc)}`);
  assert.equal(await matches(), hottest.hits);
});

test("a faulty filter says what is wrong", async () => {
  for (const [filter, message] of [
    ["duraton > 2", /no column duraton. Use time, duration/],
    ["duration >", /ends where a value should follow/],
    ["duration > many", /with a number/],
    ["(stall > 1", /closing parenthesis/],
  ]) {
    await viewer.enter("Filter", filter);
    assert.match(await viewer.text(".status.error"), message);
  }
});

test("top events are the longest, and lead to the timeline", async () => {
  await viewer.enter("Filter", NO_BARRIERS);
  await viewer.click("button:text-is('Top events')");
  const rows = await viewer.rows(".results tbody tr");
  const longest = records.map(({ duration }) => duration).sort((a, b) => b - a);
  assert.deepEqual(
    rows.map((cells) => number(cells[1])),
    longest.slice(0, 100),
  );
  await viewer.click(".results tbody tr");
  assert.equal((await viewer.facts(".selection")).Start, rows[0][0]);
  await viewer.click(".more");
  assert.equal(await viewer.count(".results tbody tr"), 200);
});

test("groups count as the report does, and export as CSV", async () => {
  await viewer.open(demo, { tab: "events" });
  await viewer.choose("Group by", "pc");
  const [header, ...lines] = (await viewer.save("text=Export CSV")).trimEnd().split("\r\n");
  assert.equal(header, "pc,count,total,mean,min,max,origin");
  const hits = lines.map((line) => line.split(",")).map(([pc, count]) => [pc, Number(count)]);
  assert.deepEqual(new Map(hits), new Map(report.listing.map(({ pc, hits }) => [pc, hits])));
  assert.match(lines[0], /synthetic/);
  await viewer.click(".results tbody tr");
  assert.equal(await matches(), hits[0][1]);
});

test("a range filters the table, its export, the search and the budget", async () => {
  const [from, to] = [30000, 34000];
  await viewer.open(demo, { tab: "events", range: `${from}_${to}`, filter: NO_BARRIERS });
  const inside = records.filter(({ time }) => time >= from && time < to);
  assert.equal(await matches(), inside.length);
  const lines = (await viewer.save("text=Export CSV")).trimEnd().split("\r\n").slice(1);
  const sum = (values) => values.reduce((sum, value) => sum + value);
  assert.equal(
    sum(lines.map((line) => Number(line.split(",")[1]))),
    sum(inside.map(({ duration }) => duration)),
  );

  await viewer.enter("Search", "mfma");
  assert.equal(
    await viewer.text(".matches"),
    `1 of ${inside.filter(({ text }) => text.includes("mfma")).length}`,
  );

  const { hotspots } = launch("report", "slow", "--cycles", `${from}-${to}`);
  const expected = hotspots.classes.map(({ cycles }) => cycles).sort((a, b) => b - a);
  await viewer.click("nav [data-tab=summary]");
  for (const place of [".inspector", ".summary"]) {
    assert.deepEqual(
      (await viewer.rows(`${place} .range-budget tbody tr`)).map((cells) => number(cells[1])),
      expected,
    );
  }
  const [, ...words] = (await viewer.text(".summary .range-budget code")).split(" ");
  assert.deepEqual(launch(...words).hotspots.classes, hotspots.classes);
});

test("what the page or an export shows can be pasted, and search and filter agree on it", async () => {
  const hits = (passes) => report.listing.filter(passes).reduce((sum, row) => sum + row.hits, 0);
  const [hottest] = report.hotspots.instructions;
  const { code } = readJson(bundle, "code.json");
  const chains = new Map(code.map((row) => [row[5], row[3]]));
  const chain = chains.get(Number(hottest.pc));
  const caller = chain.split(" -> ").at(-1);
  const fromCaller = hits(({ pc }) => chains.get(Number(pc)).split(" -> ").includes(caller));
  assert(chain !== caller && fromCaller > 0, "the hottest line is inlined");
  await viewer.open(demo, { tab: "events" });
  for (const [text, expected] of [
    [caller, fromCaller],
    [`source = "${caller.split("/").at(-1)}"`, fromCaller],
    [
      caller.slice(0, -1),
      hits(({ pc }) => chains.get(Number(pc)).split(" -> ").includes(caller.slice(0, -1))),
    ],
    [chain, hits(({ pc }) => chains.get(Number(pc)) === chain)],
    [hottest.pc.replace("0x", "0x0000"), hottest.hits],
    [String(Number(hottest.pc)), hottest.hits],
    [hottest.pc.slice(0, -1), 0],
    ["s_waitcnt vmcnt(0)", hits(({ text }) => text === "s_waitcnt vmcnt(0)")],
    [
      "(s_waitcnt vmcnt(0)) or s_barrier",
      hits(({ text }) => text === "s_waitcnt vmcnt(0)" || text === "s_barrier"),
    ],
  ]) {
    await viewer.enter("Filter", text);
    await viewer.page.fill("[aria-label=Search]", text);
    await viewer.drawn();
    assert.deepEqual(
      [await matches(), number(await viewer.text(".matches")) || 0],
      [expected, expected],
      text,
    );
  }
});

test("sorting goes back to the top, and the bar leaves room for the table in a narrow window", async () => {
  await viewer.page.setViewportSize({ width: 900, height: 720 });
  await viewer.open(demo, { tab: "events" });
  await viewer.page.$eval(".events .scroller", (body) => (body.scrollTop = 500));
  await viewer.click(".results th:nth-child(2) button");
  assert.equal(await viewer.page.$eval(".events .scroller", (body) => body.scrollTop), 0);
  const [button, body] = [await viewer.box("text=Export CSV"), await viewer.box(".events .scroller")];
  assert(button.y + button.height <= body.y);
  await viewer.page.setViewportSize({ width: 1400, height: 900 });
});
