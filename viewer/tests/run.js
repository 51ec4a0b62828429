// Pages of runs without thread traces.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { viewer } from "./fixture.js";
import { assertNear, launch, nanoseconds, number, reference, scratch } from "./support.js";
import { GEMM, HOSTILE, STEP, writeRun } from "./synthetic-run.js";

writeRun(path.join(scratch, "steps"), 10);
launch("view", "steps");

const [QUEUE, STREAM, CALLS] = ["p0.d0.queue1", "p0.stream3", "p0.t7.calls"];
const second = [STEP, 2 * STEP];
const openSecondStep = (state) =>
  viewer.open("steps.html", { tab: "timeline", view: second.join("_"), ...state });
const inSecondStep = (microseconds, key) => viewer.pointAt(second, STEP + 1000 * microseconds, key, 10);
const busy = (key) => viewer.text(`[data-key="${key}"] .figures`);
const ranking = async (card) =>
  (await viewer.rows(`.${card} tbody tr`)).map(([name, , total, count]) => [
    name,
    nanoseconds(total),
    number(count),
  ]);

/** Checks the top kernels against `report --json`, and against the sums of the page's own events. */
export async function checkKernels(page, { kernels, gpus }) {
  await viewer.open(page);
  const rows = await viewer.rows(".top-kernels tbody tr");
  assert.equal(new Set(rows.map(([name]) => name)).size, kernels.length, "no two names read alike");
  kernels.forEach(({ total_ns, launches, share }, at) => {
    assertNear(nanoseconds(rows[at][2]), total_ns, total_ns / 1000);
    assert.equal(number(rows[at][3]), launches);
    assertNear(number(rows[at][5]), 100 * share, 0.051);
  });
  const shares = (await viewer.rows(".gpus tbody tr")).map((cells) => number(cells[2]));
  gpus.forEach(({ busy_share }, at) => assertNear(shares[at], 100 * busy_share, 0.051));

  await viewer.open(page, { tab: "events", filter: "kind = kernel", group: "name" });
  const lines = (await viewer.save("text=Export CSV")).trimEnd().split("\r\n").slice(1);
  const sums = lines.map((line) =>
    line
      .match(/,(\d+),(\d+),[\d.]+,(\d+),(\d+)(,"?[a-z].*)?$/)
      .slice(1, 5)
      .map(Number),
  );
  assert.deepEqual(sums.sort(), kernels.map((it) => [it.launches, it.total_ns, it.min_ns, it.max_ns]).sort());
}

test("a kernel is under its queue and its stream, with its call and the ranges around that", async () => {
  await openSecondStep();
  for (const key of [QUEUE, STREAM]) {
    await viewer.clickAt(await inSecondStep(300, key));
    const facts = await viewer.facts(".selection");
    assert.deepEqual(
      [
        await viewer.text(".selection h3"),
        nanoseconds(facts.Start),
        nanoseconds(facts.Duration),
        facts.Dispatch,
        facts["Called by"],
      ],
      [GEMM, STEP + 100_000, 400_000, "3", "hipLaunchKernel"],
    );
    assert.deepEqual(await viewer.rows(".enclosing"), [["step 1", "forward"]]);
  }
  await viewer.press("l");
  assert.equal(nanoseconds((await viewer.facts(".selection")).Start), STEP + 20_000);
  await viewer.press(".", "l");
  assert.equal(await viewer.text(".selection h3"), HOSTILE);
  assert.equal(await viewer.count("img"), 0);
});

test("an arrow leads from a call to its kernel", async () => {
  const picture = () => viewer.page.$eval("canvas.tracks", (canvas) => canvas.toDataURL());
  await openSecondStep();
  const plain = await picture();
  await viewer.choose("Flows of", "all");
  assert.notEqual(await picture(), plain);
  const tip = await inSecondStep(100, QUEUE);
  assert.notEqual(await viewer.colourAt({ x: tip.x - 5, y: tip.y + 1 }), await viewer.colourNamed("surface"));
});

test("the use of a queue follows the view, or else the range", async () => {
  await openSecondStep();
  assert.deepEqual(
    [await busy("d0"), await busy(QUEUE), await busy(STREAM)],
    ["busy 40.0%", "busy 40.0%", "busy 50.0%"],
  );
  await openSecondStep({ range: "400000_600000" });
  assert.equal(await busy(QUEUE), "busy 50.0%");
});

test("several events can be selected, and measured between", async () => {
  await openSecondStep();
  await viewer.clickAt(await inSecondStep(40, CALLS));
  await viewer.page.keyboard.down("Control");
  await viewer.clickAt(await inSecondStep(300, QUEUE));
  await viewer.page.keyboard.up("Control");
  assert.deepEqual(Object.values(await viewer.facts(".selection")).map(nanoseconds), [440_000, 480_000]);
  await viewer.press("x", "p", ".", "x");
  assert.deepEqual(
    [await viewer.count(".several tbody tr"), nanoseconds(await viewer.text(".measured"))],
    [3, STEP],
  );
});

test("the rankings follow the GPU, the ROCTx range and the range of time", async () => {
  const gemm = "gemm<float, 4>(float const*, int&&)";
  await checkKernels("steps.html", launch("report", "steps").run);
  await viewer.open("steps.html");
  await viewer.choose("GPU", "1");
  assert.deepEqual(await ranking("top-kernels"), [[HOSTILE, STEP, 10]]);
  await viewer.open("steps.html", { within: "step 2" });
  assert.deepEqual(await ranking("top-kernels"), [
    [gemm, 400_000, 1],
    [HOSTILE, 100_000, 1],
  ]);
  await viewer.open("steps.html", { within: "forward", range: `0_${3 * STEP}` });
  assert.deepEqual(await ranking("top-kernels"), [[gemm, 1_200_000, 3]]);
  assert.deepEqual(await ranking("top-events"), [["hipLaunchKernel", 120_000, 3]]);
  await viewer.click("text=List its launches");
  assert.equal(await viewer.text(".status"), "3 events in the range");
});

test("names, ids and times as the page shows them can be pasted", async () => {
  await viewer.open("steps.html", { tab: "events" });
  for (const [text, count] of [
    [GEMM, 10],
    ["gemm<float, 4>", 10],
    [HOSTILE, 10],
    ["step 1", 1],
    ["7", 1],
    ["duration = 400 µs and time < 2.5ms", 3],
    ["gpu = 3 or kind = copy", 20],
  ]) {
    await viewer.enter("Filter", text);
    await viewer.page.fill("[aria-label=Search]", text);
    await viewer.drawn();
    assert.deepEqual(
      [number(await viewer.text(".status")), number(await viewer.text(".matches"))],
      [count, count],
      text,
    );
  }
});

test("past its limit the page keeps the report, and says what it left out", async () => {
  launch("view", "steps", "--max-events", "55", "--output", "cut.html");
  await viewer.open("cut.html");
  assert.deepEqual(
    (await ranking("top-kernels")).map(([, , count]) => count),
    [10, 10],
  );
  assert.match(await viewer.text(".left-out"), /the last 15 of 30 hip_api events/);
  await viewer.press("4");
  assert.equal(await viewer.text(".status"), "55 events; 25 later events did not fit and are not counted");
  // The 16th launch, which is the first that is missing, starts at 7,200 µs. The use is of the time until then.
  assertNear(number((await busy(QUEUE)).slice(5)), (100 * (7 * 400 + 100)) / 7200, 0.051);
});

for (const name of ["json-training-gfx950", "rocpd-systems-gfx950", "pmc-lds-gfx950/gemm"]) {
  test(`the page of ${name} is small, and has the report's figures`, async (context) => {
    const folder = reference(context, `../recordings/${name}`);
    if (!folder) return;
    const { output, bytes, run } = launch("view", folder);
    assert(bytes < 3e6 && run.embedded_events === run.events, `${bytes} bytes`);
    await checkKernels(output, launch("report", folder).run);
  });
}

test("the table has the times of an export, and a counter's track the report's mean", async (context) => {
  const folder = reference(context, "../recordings/pmc-lds-gfx950/gemm");
  if (!folder) return;
  launch("export", folder, "--format", "json", "--output", "exported.json");
  const [{ callback_records }] = JSON.parse(fs.readFileSync(path.join(scratch, "exported.json"), "utf8"))[
    "rocprofiler-sdk-tool"
  ];
  const exported = callback_records.counter_collection.map(({ dispatch_data: it }) => [
    it.dispatch_info.dispatch_id,
    it.end_timestamp - it.start_timestamp,
  ]);
  await viewer.open(launch("view", folder).output, { tab: "events" });
  const lines = (await viewer.save("text=Export CSV")).trimEnd().split("\r\n").slice(1);
  const shown = lines.map((line) => line.split(",")).map((cells) => [Number(cells.at(-3)), Number(cells[1])]);
  assert.deepEqual(new Map(shown), new Map(exported));

  const { kernels } = launch("report", folder).run;
  const mean = kernels.reduce((sum, { counters }) => sum + counters.SQ_INSTS_LDS, 0) / exported.length;
  const [, figures] = (await viewer.rows(".labels .track")).find(([name]) => name === "SQ_INSTS_LDS");
  assertNear(number(figures.split("mean ")[1]), mean, 0.051);
});

test("samples shade the source and the ISA", async (context) => {
  const folder = reference(context, "../recordings/pcs-gemm-histogram");
  if (!folder) return;
  const { samples } = launch("report", folder).run;
  await viewer.open(launch("view", folder).output, { tab: "code" });
  const counts = new Map(samples.instructions.map(({ pc, total }) => [pc, total]));
  const rows = await viewer.rows(".isa .list .line");
  assert(rows.length > 30);
  for (const [pc, , shown] of rows) assert.equal(number(shown), counts.get(pc));
  await viewer.choose("Top lines", "0");
  const [[line, share]] = await viewer.rows(".source [aria-selected=true]");
  assert.equal(Number(line), samples.lines[0].source.line);
  assertNear(number(share), (100 * samples.lines[0].total) / samples.total, 0.051);
});

test("runs whose files name no host, and whose times lie days apart, each count from their own start", async (context) => {
  const folder = reference(context, "../recordings/trace-flydsl-gfx950");
  if (!folder) return;
  await viewer.open(launch("view", folder, "--kernel", "gemm|attn").output, { tab: "timeline" });
  assert.equal(await viewer.count(".labels [data-key^=n]"), 2);
  assert(nanoseconds(await viewer.text(".tile strong")) < 60e9);
  assert.equal(await viewer.text("header .badge"), "only --kernel 'gemm|attn'");
});
