import assert from "node:assert/strict";
import { test } from "node:test";
import { demo, report, viewer } from "./fixture.js";
import { assertNear, number } from "./support.js";

/** Checks the summary's figures against `report --json`. */
export async function checkSummary(
  { bound, focus, findings, coverage, selection, matrix, hotspots },
  within = "",
) {
  assert.equal(await viewer.text(`${within} .summary > :first-child`), bound.summary.replaceAll("`", ""));
  const tiles = new Map(
    (await viewer.rows(`${within} .summary .tile`)).map(([name, value]) => [name, number(value)]),
  );
  assertNear(
    tiles.get(focus.loop_id === null ? "Cycles per wave" : "Cycles per iteration"),
    focus.cycles.mean,
    0.5,
  );
  assert.equal(
    tiles.get(`Instructions ${selection ? "chosen" : "traced"}`),
    (selection ?? coverage).instructions,
  );
  if (matrix) assertNear(tiles.get("Matrix pipe busy"), 100 * matrix.utilization, 0.051);
  for (const [name, budget] of [
    ["pipe", focus.pipe_budget],
    ["wave", focus.wave_budget],
  ]) {
    const shown = (await viewer.rows(`${within} .budget.${name} tbody tr`)).map((cells) => number(cells[2]));
    const busy = budget?.matrix_own ? [budget.matrix_own + budget.matrix_others] : [];
    const expected = budget ? [...busy, ...budget.classes.map(({ cycles }) => cycles), budget.total] : [];
    assert.equal(shown.length, expected.length);
    shown.forEach((cycles, at) => assertNear(cycles, expected[at], 0.051));
  }
  const titles = await viewer.page.locator(`${within} .findings h3`).allTextContents();
  assert.deepEqual(
    titles,
    findings.map(({ title }) => title.replaceAll("`", "")),
  );
  assert.doesNotMatch(await viewer.text(`${within} .findings`), /`/);
  if (focus.typical) {
    const means = (await viewer.rows(`${within} .typical tbody tr`)).map((cells) => number(cells[4]));
    assertNear(
      means.reduce((sum, mean) => sum + mean),
      focus.cycles.mean,
      0.051 * means.length,
    );
    assert.equal(
      (await viewer.text(`${within} .typical h2`)).includes("take this path"),
      focus.typical.path_share < 0.995,
    );
  }
  const [[text, , cycles]] = await viewer.rows(`${within} .hotspots tbody tr`);
  const [hottest] = hotspots.instructions;
  assert.deepEqual([text, number(cycles)], [hottest.text, hottest.blame ?? hottest.cycles]);
}

test("the page opens on the report's figures, labelled synthetic", async () => {
  await viewer.open(demo);
  await checkSummary(report);
  assert.match(await viewer.text("header .badge"), /^synthetic/);
  assert.match(await viewer.page.title(), /synthetic: modelled/);
  const facts = await viewer.facts(".facts");
  assert.equal(facts.Chip, "gfx942");
  assert.equal(facts.Grid, "8,192 × 76 × 1 work-items");
  assert.match(facts.Options, /^target CU 1, shader engine mask 0x1,/);
});

test("findings and budget lines lead to their instructions, and Back returns", async () => {
  const line = report.focus.pipe_budget.classes[0];
  for (const [link, site] of [
    [".findings h3 button", report.findings[0].site],
    [".pipe .stack button:nth-child(2)", line.site],
    [".pipe tbody tr:nth-child(2) button", line.site],
  ]) {
    await viewer.click(link);
    assert.equal((await viewer.facts(".selection")).Address, site.pc);
    assert.equal(await viewer.text(".isa [aria-selected=true] .address"), site.pc);
    assert.equal(await viewer.count(".legend[data-level=instructions]:visible"), 1);
    await viewer.page.goBack();
    await viewer.page.waitForSelector(".findings");
  }
});

test("the typical iteration can be seen in the timeline", async () => {
  const { wave, iteration, span } = report.focus.typical;
  await viewer.click("text=Show it in the timeline");
  const facts = await viewer.facts(".selection");
  assert.deepEqual([facts.Wave, number(facts.Iteration), number(facts.Start)], [wave, iteration, span.start]);
});

test("an address that a late rewrite replaces on arrival is there again for a reload", async () => {
  await viewer.open(demo);
  const fragment = await viewer.page.evaluate(
    () =>
      new Promise((done) => {
        addEventListener("hashchange", () => done(location.hash), { once: true });
        location.hash = "#tab=summary";
        // The event comes later than this.
        history.replaceState(null, "", "#tab=events");
      }),
  );
  assert.equal(fragment, "#tab=summary");
});

test("the theme follows the system and the T key, on the canvas too", async () => {
  await viewer.open(demo, { tab: "timeline" });
  const corner = await viewer.within("canvas.tracks", 0.5, 0.01);
  const light = await viewer.colourAt(corner);
  await viewer.page.emulateMedia({ colorScheme: "dark" });
  await viewer.drawn();
  assert.notEqual(await viewer.colourAt(corner), light);
  assert.equal(await viewer.colourAt(corner), await viewer.colourNamed("band"));
  await viewer.press("t");
  assert.equal(await viewer.colourAt(corner), light);
  await viewer.reopen(demo, { tab: "timeline" });
  assert.equal(await viewer.colourAt(corner), light);
  await viewer.press("t");
  await viewer.page.emulateMedia({ colorScheme: "light" });
});

test("the page's policy forbids fetching", async () => {
  const directive = await viewer.page.evaluate(() => {
    fetch("data:,").catch(() => {});
    return new Promise((done) =>
      addEventListener("securitypolicyviolation", (breach) => done(breach.effectiveDirective)),
    );
  });
  assert.equal(directive, "connect-src");
  await viewer.drawn();
  viewer.faults.length = 0;
});
