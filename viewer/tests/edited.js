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
  await viewer.choose("Dispatch", "1");
  await viewer.page.waitForSelector("h1:has-text('=k')");
});

test("a counter's figures are those of its samples in view", async () => {
  await viewer.open("edited.html", { tab: "timeline", view: "1900_9500" });
  await viewer.press("ArrowDown", "ArrowDown", "ArrowDown");
  assert.deepEqual((await viewer.rows(".labels .track")).at(-2), [
    `SQ_${MARKUP}`,
    "min 2 max 9 mean 5.0 σ 2.0",
  ]);
});

test("hostile names, paths and source stay text, in the page and in its CSV", async () => {
  await viewer.open("edited.html", { tab: "code", row: "3" });
  assert.equal(await viewer.text("h1"), KERNEL);
  assert((await viewer.page.title()).startsWith(`=k${MARKUP}`));
  assert.equal(await viewer.text(".source [aria-selected=true] .text"), LINE);
  assert.equal(await viewer.text(".source option"), FILE);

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
