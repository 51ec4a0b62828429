// Pages of a comparison, of a part of a trace, and of real traces.

import assert from "node:assert/strict";
import { test } from "node:test";
import { report, viewer } from "./fixture.js";
import { checkSummary } from "./summary.js";
import { assertNear, captureGemm, launch, nanoseconds, number, reference } from "./support.js";

test("past its limit a page keeps the statistics, and names the waves that it lacks", async () => {
  const { dispatches, warnings } = launch(
    "view",
    "slow",
    "--max-instructions",
    "5000",
    "--output",
    "part.html",
  );
  const [{ embedded_instructions, waves_left_out }] = dispatches;
  assert.deepEqual([warnings[0].code, waves_left_out.length], ["page_limit", 28]);
  await viewer.open("part.html");
  await checkSummary(report);
  assert.deepEqual((await viewer.text(".left-out .code")).split(" "), waves_left_out);
  await viewer.press("4");
  assert.equal(number(await viewer.text(".status")), embedded_instructions);
  assert.match(await viewer.text(".status"), /28 of 32 waves did not fit and are not counted/);
});

test("selectors narrow the timeline as they narrow the report", async () => {
  const selectors = ["--wave", "se0_sm2", "--iterations", "3-5"];
  launch("view", "slow", ...selectors, "--output", "chosen.html");
  const chosen = launch("report", "slow", ...selectors);
  await viewer.open("chosen.html");
  await checkSummary(chosen);
  await viewer.open("chosen.html", { tab: "events", group: "iteration", sort: "iteration" });
  const each = String(8 * chosen.focus.instructions);
  const rows = (await viewer.rows(".results tbody tr")).map((cells) => cells.slice(0, 2));
  assert.deepEqual(rows, [
    ["3", each],
    ["4", each],
    ["5", each],
  ]);

  const { description, instructions } = chosen.selection;
  assert.equal(
    await viewer.text(".status"),
    `Durations of ${instructions.toLocaleString("en-US")} events in 3 groups (only ${description})`,
  );
  await viewer.press("1");
  await viewer.click(".hotspots button");
  assert.equal(await viewer.text(".selection h4"), `In ${description}`);
  const facts = await viewer.facts(".selection h4 + ");
  const [hottest] = chosen.hotspots.instructions;
  assert.deepEqual([facts.Hits, facts["Pipe idle"]].map(number), [hottest.hits, hottest.blame]);
});

test("a comparison shows the diff's figures, and both sides at one scale", async () => {
  captureGemm("tuned", "--tuned");
  const diff = launch("diff", "slow", "tuned", "--html", "diff.html");
  await viewer.open("diff.html");
  await checkSummary(report, ".before");
  await checkSummary(launch("report", "tuned"), ".after");
  const changes = (await viewer.rows(".classes tbody tr")).map((cells) => number(cells[4]));
  diff.kernels[0].classes.forEach(({ change }, at) => assertNear(changes[at], change, 0.051));

  assert.equal(await viewer.count(".by-line tbody tr"), Math.min(10, diff.kernels[0].lines.length));
  await viewer.click(".after .hotspots button");
  const shown = await viewer.interval("after.view");
  await viewer.press("d");
  assert((await viewer.interval("after.view"))[0] > shown[0], "keys act on the side whose link was followed");

  const [before, after] = [await viewer.box(".before .tracks"), await viewer.box(".after .tracks")];
  assert(before.y === after.y && before.x + before.width < after.x);
  await viewer.page.focus(".after .tracks");
  await viewer.press("w");
  const spans = [await viewer.interval("before.view"), await viewer.interval("after.view")].map(
    ([from, to]) => to - from,
  );
  assertNear(spans[0], spans[1], 2);
});

for (const [name, mostBytes] of [
  ["gfx950-triton_gemm_before", 3e6],
  ["gfx1200-navi4_sdata", 1e6],
  ["gfx942-mi300_pc2", 1e6],
]) {
  test(`the page of ${name} is small and whole, and has the report's figures`, async (context) => {
    const folder = reference(context, name);
    if (!folder) return;
    const { output, bytes } = launch("view", folder);
    assert(bytes <= mostBytes, `${bytes} bytes`);
    const real = launch("report", folder, "--show", "listing");
    await viewer.open(output);
    await checkSummary(real);
    await viewer.press("4");
    assert.equal(
      number(await viewer.text(".status")),
      real.coverage.instructions + real.coverage.context_switches,
    );

    await viewer.open(output, { tab: "code", cost: "cycles", range: "0_99999999999" });
    const cycles = new Map(real.listing.map((row) => [row.pc, row.cycles]));
    for (const [pc, , shown] of await viewer.rows(".isa .list .line"))
      assert.equal(number(shown), cycles.get(pc), pc);
  });
}

test("a comparison of two profiles starts with the whole run", async () => {
  const { run } = launch("diff", "slow-profile", "tuned-profile", "--html", "profiles.html");
  await viewer.open("profiles.html");
  const [[, , before, after]] = await viewer.rows(".run-change tbody tr");
  assertNear(nanoseconds(before), run.total_ns.before, run.total_ns.before / 1000);
  assertNear(nanoseconds(after), run.total_ns.after, run.total_ns.after / 1000);
});

test("a whole line or mnemonic of a real kernel matches only itself", async (context) => {
  if (!reference(context, "gfx950-triton_gemm_before")) return;
  await viewer.open("gfx950-triton_gemm_before.html", { tab: "events" });
  for (const [text, matches] of [
    ["gemm_afp4wfp4.py:14", "no match"],
    ["buffer_load_dword", "3,072"],
  ]) {
    await viewer.page.fill("[aria-label=Search]", text);
    await viewer.drawn();
    assert.equal(await viewer.text(".matches"), matches);
  }
});

test("a wave that is switched out is drawn so", async (context) => {
  const folder = reference(context, "gfx942-mi300_cwsr");
  if (!folder) return;
  await viewer.open(launch("view", folder).output, { tab: "timeline", view: "46000000_58000000" });
  const slot = await viewer.page.getAttribute(".labels .slot", "data-key");
  const point = await viewer.pointAt([0, 2], 1, slot, 18);
  assert.equal(await viewer.colourAt(point), await viewer.colourNamed("state-switched-out"));
});

test("the largest changes lead to instructions of the compared loop", async (context) => {
  const folder = reference(context, "gfx942-mi300_gemmv2");
  if (!folder) return;
  launch("diff", folder, folder, "--html", "itself.html");
  await viewer.open("itself.html");
  for (let row = 1; row <= 10; row++) {
    await viewer.click(`.groups tbody tr:nth-child(${row}) button`);
    assert.equal(await viewer.count(".isa [aria-selected=true].in-loop"), 2, `row ${row}`);
    await viewer.press("1");
  }
});

test("an empty trace says why it has no code", async (context) => {
  const folder = reference(context, "gfx950-empty");
  if (!folder) return;
  const { output, warnings } = launch("view", folder);
  await viewer.open(output, { tab: "code" });
  assert((await viewer.text(".code-panes")).includes(warnings[0].message.replaceAll("`", "")));
});
