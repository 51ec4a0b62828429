import assert from "node:assert/strict";
import { test } from "node:test";
import { demo, readWave, report, viewer, waveNames } from "./fixture.js";
import { assertNear, launch, number } from "./support.js";

const WAVE = "se0_sm1_sl0_wv0";
const LANE = "se0.cu1.simd1.slot0";
/** Pixels from the top of a lane. */
const [STRIP, BODY, UNDERLINE, ARROW] = [5, 18, 24, 30];

const { records } = readWave(WAVE);
const waitAt = records.findLastIndex(({ text }) => text === "s_waitcnt vmcnt(5)");
const wait = records[waitAt];
/** The wait lets the five newest loads be, so it waits for the sixth newest. */
const load = records
  .slice(0, waitAt)
  .filter(({ text }) => text.startsWith("global_load"))
  .at(-6);
const matrix = records.slice(waitAt).find(({ text }) => text.startsWith("v_mfma"));
const view = [load.time - 40, matrix.time + 60];
const closeUp = { tab: "timeline", view: view.join("_") };
const pointOf = (record, below = BODY) =>
  viewer.pointAt(view, record.time + record.duration / 2, LANE, below);

test("zoomed out it shows states or causes, zoomed in instructions", async () => {
  const wide = [wait.time - 12000, wait.time + 2000];
  await viewer.open(demo, { tab: "timeline", view: wide.join("_") });
  const inWait = await viewer.pointAt(wide, wait.time + wait.duration / 2, LANE, BODY);
  assert.equal(await viewer.colourAt(inWait), await viewer.colourNamed("state-wait"));
  await viewer.choose("Colour by", "causes");
  assert.equal(await viewer.colourAt(inWait), await viewer.colourNamed("wait-vmem"));

  await viewer.open(demo, closeUp);
  assert.equal(await viewer.colourAt(await pointOf(wait, UNDERLINE)), await viewer.colourNamed("wait-vmem"));
  const issue = matrix.time + matrix.stall;
  assert.equal(
    await viewer.colourAt(await viewer.pointAt(view, issue + 2, LANE, BODY)),
    await viewer.colourNamed("matrix"),
  );
  const pipe = await viewer.pointAt(view, issue + 16, "se0.cu1.simd1", 10);
  assert.equal(await viewer.colourAt(pipe), await viewer.colourNamed("matrix"));
});

test("hover and click give a wait's details, and an arrow leads to its load", async () => {
  const surface = await viewer.colourNamed("surface");
  assert.notEqual(await viewer.colourAt(await pointOf(wait, ARROW)), surface);
  assert.equal(await viewer.colourAt(await viewer.pointAt(view, load.time - 20, LANE, ARROW)), surface);

  const point = await pointOf(wait);
  await viewer.page.mouse.move(point.x, point.y);
  const hovered = await viewer.facts(".tooltip");
  await viewer.clickAt(point);
  for (const facts of [hovered, await viewer.facts(".selection")]) {
    assert.deepEqual(
      [facts.Wave, number(facts.Start), number(facts.Duration)],
      [WAVE, wait.time, wait.duration],
    );
    assert.equal(facts["Waits for"], load.text);
    assert.equal(number(facts.Latency), wait.time + wait.duration - load.time - load.stall);
  }
  await viewer.press("l");
  assert.equal(number((await viewer.facts(".selection")).Start), load.time);
});

test("it measures between two instructions, two points, or by keys", async () => {
  await viewer.open(demo, closeUp);
  await viewer.click("button:text-is('Measure')");
  await viewer.clickAt(await pointOf(wait));
  await viewer.clickAt(await pointOf(matrix));
  assert.equal(number(await viewer.text(".measured")), matrix.time - wait.time);

  for (const time of [100, 400]) await viewer.clickAt(await viewer.pointAt(view, view[0] + time, "gpu", 10));
  assertNear(number(await viewer.text(".measured")), 300, 3);

  await viewer.press("Escape");
  await viewer.clickAt(await pointOf(wait));
  await viewer.press("x", ".", "x");
  assert.equal(number(await viewer.text(".measured")), records[waitAt + 1].time - wait.time);
});

test("a click on an iteration selects it, with the report's bounds", async () => {
  const { wave, iteration, span } = report.focus.typical;
  const [, simd, slot] = wave.match(/sm(\d)_sl(\d)/);
  const around = [span.start - 3000, span.end + 3000];
  await viewer.open(demo, { tab: "timeline", view: around.join("_") });
  const point = await viewer.pointAt(around, span.start + 500, `se0.cu1.simd${simd}.slot${slot}`, STRIP);
  await viewer.page.mouse.move(point.x, point.y);
  assert.equal(await viewer.text(".tooltip h3"), `Iteration ${iteration}`);
  await viewer.clickAt(point);
  assert.deepEqual(await viewer.interval("range"), [span.start, span.end]);

  const { hotspots } = launch("report", "slow", "--wave", wave, "--cycles", `${span.start}-${span.end}`);
  const budget = (await viewer.rows(".inspector .range-budget tbody tr")).map((cells) => number(cells[1]));
  assert.deepEqual(
    budget,
    hotspots.classes.map(({ cycles }) => cycles).sort((a, b) => b - a),
  );
  assert.equal(await viewer.count(".inspector > .range-budget:first-child"), 1);
});

test("the matrix lanes add up to the report's use, and occupancy follows the view", async () => {
  await viewer.open(demo, { tab: "timeline" });
  const figures = async (key) =>
    (await viewer.text(`[data-key${key}] .figures`)).match(/[\d.]+/g).map(Number);
  let sum = 0;
  for (const simd of [0, 1, 2, 3]) sum += (await figures(`="se0.cu1.simd${simd}"`))[0];
  assertNear(sum / 4, 100 * report.matrix.utilization, 0.1);

  const waves = waveNames.map(readWave);
  const [begin, end] = [
    Math.min(...waves.map((wave) => wave.begin)),
    Math.max(...waves.map((wave) => wave.end)),
  ];
  await viewer.open(demo, { tab: "timeline", toggled: "se0.cu1" });
  const [minimum, maximum, mean] = await figures('^="se0.track"');
  assert.deepEqual([minimum, maximum], [0, 4 * report.occupancy.observed_peak]);
  assertNear(mean, report.wave_time.total / (end - begin), 0.06);

  await viewer.open(demo, { tab: "timeline", toggled: "se0.cu1", view: "5000_9000" });
  assert.deepEqual(await figures('^="se0.track"'), [8, 8, 8, 0]);
});

test("the tree closes by mouse and keyboard, and opens for a selection", async () => {
  await viewer.open(demo, { tab: "timeline" });
  await viewer.click('[data-key="se0.cu1.simd1"]');
  assert.equal(await viewer.count(".labels .slot"), 6);
  await viewer.page.focus('[data-key="gpu"]');
  await viewer.press("Enter");
  assert.equal(await viewer.count(".labels > *"), 1);
  assert.equal((await viewer.state()).toggled, "se0.cu1.simd1_gpu");
  await viewer.enter("Search", WAVE.toUpperCase());
  assert.equal(await viewer.count(".labels .slot"), 8);
  assert.equal((await viewer.facts(".selection")).Wave, WAVE);
});

test("zoomed out, a click snaps to a long wait, and X marks selections wherever the view is", async () => {
  const earlier = records.slice(0, waitAt).findLast(({ text }) => text === wait.text);
  const wide = [wait.time - 11000, wait.time + 1000];
  const select = async (record) => viewer.clickAt(await viewer.pointAt(wide, record.time + 30, LANE, BODY));
  await viewer.open(demo, { tab: "timeline", view: wide.join("_") });
  await select(earlier);
  await viewer.press("x");
  await select(wait);
  await viewer.press("x");
  assert.equal(number(await viewer.text(".measured")), wait.time - earlier.time);
  await viewer.press("Escape", ..."aaaaa", "x");
  assert.deepEqual(await viewer.interval("measure"), [wait.time]);
});

test("the drain is drawn close up, and the table has the figures of its details", async () => {
  const { end } = readWave(WAVE);
  const around = [end - 3000, end + 100];
  await viewer.open(demo, { tab: "events", view: around.join("_"), filter: `cause = drain and ${WAVE}` });
  const point = await viewer.pointAt(around, end - 300, LANE, UNDERLINE);
  assert.equal(await viewer.colourAt(point), await viewer.colourNamed("drain"));
  await viewer.clickAt(point);
  const { Start, Duration, Charged, Stalled } = await viewer.facts(".selection");
  const [row] = await viewer.rows(".results tbody tr");
  assert.deepEqual(row.slice(0, 4).map(number), [Start, Duration, Charged, Stalled].map(number));
  assert(number(Stalled) > 300);
});
