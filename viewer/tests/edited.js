// Pages of the demo's bundle after edits: hostile text, counters, a second dispatch.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { bundle, readJson, report, viewer } from "./fixture.js";
import { launch, scratch } from "./support.js";

const MARKUP = `</script><img src=x onerror="window.hit=1"><!-- 'a'`;
const KERNEL = `=k${MARKUP}\n</title>`;
const FILE = `=cmd|"x" <b>.hip`;
const LINE = `@SUM(1) ${MARKUP}`;

const folder = path.join(scratch, "edited/ui_output_agent_1_dispatch_9");
const write = (name, value) => fs.writeFileSync(path.join(folder, name), JSON.stringify(value));
fs.cpSync(bundle, path.join(scratch, "edited/ui_output_agent_1_dispatch_2"), { recursive: true });
fs.cpSync(bundle, folder, { recursive: true });
const listing = readJson(folder, "code.json");
for (const row of listing.code) row[3] = row[0].startsWith(";") ? KERNEL : `${FILE}:2`;
write("code.json", listing);
write("snapshots.json", { [FILE]: "source_0_x.hip" });
fs.writeFileSync(path.join(folder, "source_0_x.hip"), `first\r\n${LINE}\r\n`);
write("filenames.json", { ...readJson(folder, "filenames.json"), counter_names: [`SQ_${MARKUP}`] });
write("se0_perfcounter.json", {
  data: [2, 4, 4, 4, 5, 5, 7, 9, 500].map((count, at) => [2000 + 1000 * at, count, 0, 0, 0, 1, 0]),
});
launch("view", "edited");

test("several dispatches open on the top kernels, and each can be chosen", async () => {
  await viewer.open("edited.html");
  const kernels = (await viewer.rows(".top-kernels tbody tr")).map(([name, , cycles]) => [name, cycles]);
  const cycles = report.wave_time.total.toLocaleString("en-US");
  assert.deepEqual(kernels, [
    [KERNEL, cycles],
    ["synthetic_gemm", cycles],
  ]);
  await viewer.click(".top-kernels button:text-is('synthetic_gemm')");
  await viewer.page.waitForSelector("h1:text-is('synthetic_gemm')");
  assert.equal((await viewer.state()).dispatch, "0");
  await viewer.choose("Show", "1");
  await viewer.page.waitForSelector("h1:has-text('=k')");
});

test("one dispatch id on two GPUs gives two names", async () => {
  for (const agent of [1, 2]) {
    const place = path.join(scratch, `gpus/ui_output_agent_${agent}_dispatch_5`);
    fs.cpSync(bundle, place, { recursive: true });
  }
  await viewer.open(launch("view", "gpus").output);
  assert.deepEqual(await viewer.page.locator("[aria-label=Show] option").allTextContents(), [
    "dispatch 5, agent 1: synthetic_gemm",
    "dispatch 5, agent 2: synthetic_gemm",
  ]);
});

test("a counter's figures are those of its samples in view", async () => {
  await viewer.open("edited.html", { tab: "timeline", view: "1000_9000" });
  await viewer.press("ArrowDown", "ArrowDown", "ArrowDown");
  const counter = async () =>
    (await viewer.rows(".labels .track")).find(([name]) => name === `SQ_${MARKUP}`)[1];
  assert.equal(await counter(), "min 2 max 9 mean 5.0 σ 2.0");

  // The sample of 7 is stamped 8,000, and drawn over the period before that.
  for (const state of [{ view: "7200_7400" }, { view: "1000_2000", range: "7200_7400" }]) {
    await viewer.open("edited.html", { tab: "timeline", scroll: 999, ...state });
    assert.equal(await counter(), "min 7 max 7 mean 7.0 σ 0.0");
  }
});

test("hostile names, paths and source stay text, in the page and in its CSV", async () => {
  await viewer.open("edited.html", { tab: "code", row: "3" });
  assert.equal(await viewer.text("h1"), KERNEL);
  assert((await viewer.page.title()).startsWith(`=k${MARKUP}`));
  assert.equal(await viewer.text(".source [aria-selected=true] .text"), LINE);
  assert.equal(await viewer.page.getAttribute("[aria-label=File]", "title"), FILE);

  await viewer.open("edited.html", { tab: "events", group: "source" });
  assert.equal(await viewer.text(".results td"), `${FILE}:2`);
  const [, line] = (await viewer.save("text=Export CSV")).split("\r\n");
  assert(line.startsWith(`"'=cmd|""x"" <b>.hip:2",`), line);
  await viewer.click(".results tbody tr");
  assert.equal(
    await viewer.text(".status"),
    `${report.coverage.instructions.toLocaleString("en-US")} events`,
  );
  assert.deepEqual([await viewer.count("img"), await viewer.page.evaluate(() => window.hit)], [0, undefined]);
});

test("another dispatch keeps the view, the range, the search and the list's focus", async () => {
  const state = { tab: "timeline", view: "5000_9000", range: "6000_7000", search: "mfma" };
  await viewer.open("edited.html", state);
  await viewer.page.focus("[aria-label=Show]");
  await viewer.press("ArrowUp");
  await viewer.page.waitForSelector("h1:text-is('synthetic_gemm')");
  assert.deepEqual(await viewer.state(), { ...state, dispatch: "0" });
  assert.match(await viewer.page.title(), /^synthetic_gemm/);
  await viewer.press("w", "ArrowDown");
  await viewer.page.waitForSelector("h1:has-text('=k')");
  assert.notEqual((await viewer.state()).view, state.view);
});

test("a line beyond the end of its file's copy keeps its cost, and --source-dir serves a bundle", async () => {
  const sources = path.join(scratch, "sources");
  fs.mkdirSync(sources);
  fs.writeFileSync(path.join(sources, "synthetic_gemm.hip"), "// only this");
  launch("view", bundle, "--source-dir", sources, "--output", "short.html");
  await viewer.open("short.html", { tab: "code" });
  const [{ source }] = report.hotspots.lines;
  const lines = new Map(
    (await viewer.rows(".source .list .line")).map(([line, ...cells]) => [Number(line), cells]),
  );
  assert.equal(lines.get(1)[2], "// only this");
  assert.match(lines.get(source.line).join("|"), /^\d\d\.\d%\|[^|]*\|$/);
  assert.match(await viewer.text(".source > .hint"), /shorter than the file that was compiled/);
});

test("a comparison of several kernels offers each, and names those of one side", async () => {
  const name = (place, kernel) => {
    fs.cpSync(bundle, place, { recursive: true });
    const { code, ...rest } = readJson(place, "code.json");
    for (const row of code.filter(([text]) => text.startsWith(";")))
      [row[0], row[3]] = [`; ${kernel}`, kernel];
    fs.writeFileSync(path.join(place, "code.json"), JSON.stringify({ ...rest, code }));
  };
  for (const [side, kernels] of Object.entries({
    one: ["first", "second", "gone"],
    other: ["first", "second"],
  }))
    kernels.forEach((kernel, at) =>
      name(path.join(scratch, side, `ui_output_agent_1_dispatch_${at + 1}`), kernel),
    );
  launch("diff", "one", "other", "--html", "kernels.html");
  await viewer.open("kernels.html");
  const rows = (await viewer.rows(".compared tbody tr")).map(([kernel, verdict]) => [
    kernel,
    verdict.split(":")[0],
  ]);
  assert.deepEqual(rows, [
    ["first", "Unchanged"],
    ["second", "Unchanged"],
    ["gone", "Traced only before"],
  ]);
  await viewer.click(".compared button:text-is('second')");
  await viewer.page.waitForSelector("h1:text-is('second')");
});
