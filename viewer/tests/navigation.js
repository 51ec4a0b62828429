import assert from "node:assert/strict";
import { test } from "node:test";
import { demo, report, viewer } from "./fixture.js";
import { assertNear, number } from "./support.js";

const start = () => viewer.open(demo, { tab: "timeline", view: "20000_33000" });
const scrolled = () => viewer.page.$eval(".rows", (rows) => rows.scrollTop);

async function assertInterval(key, expected, slack = 1) {
  (await viewer.interval(key)).forEach((edge, at) => assertNear(edge, expected[at], slack));
}

test("W, A, S, D and the arrows move the view", async () => {
  await start();
  for (const [key, view] of [
    ["w", [21500, 31500]],
    ["d", [22500, 32500]],
    ["ArrowRight", [23500, 33500]],
    ["A", [22500, 32500]],
    ["ArrowLeft", [21500, 31500]],
    ["s", [20000, 33000]],
  ]) {
    await viewer.press(key);
    await assertInterval("view", view);
  }
  await viewer.press("ArrowDown");
  assert((await scrolled()) > 0);
  await viewer.page.waitForURL(/scroll=64/);
  await viewer.press("ArrowUp", "0");
  assert.deepEqual([await scrolled(), await viewer.state()], [0, { tab: "timeline" }]);
});

test("the wheel zooms at the pointer and pans sideways, and dragging pans", async () => {
  await start();
  const quarter = await viewer.within("canvas.tracks", 0.25);
  await viewer.page.mouse.move(quarter.x, quarter.y);
  await viewer.page.mouse.wheel(0, -400 * Math.log(2));
  await assertInterval("view", [21625, 28125], 12);
  await viewer.page.mouse.wheel((await viewer.box("canvas.tracks")).width, 0);
  await assertInterval("view", [28125, 34625], 12);

  await start();
  await viewer.drag(quarter, await viewer.within("canvas.tracks", 0.75));
  await assertInterval("view", [13500, 26500], 12);
});

test("the histogram and the minimap can be dragged", async () => {
  await start();
  await viewer.drag(await viewer.within(".overview", 0.4, 0.2), await viewer.within(".overview", 0.5, 0.2));
  const [from, to] = await viewer.interval("view");
  assertNear(to - from, 13000, 1);
  assert(from > 50000);
  await viewer.drag(await viewer.within(".overview", 0.5, 0.6), await viewer.within(".overview", 0.8, 0.95));
  assert((await viewer.interval("view"))[0] > to);
  assert((await scrolled()) > 0);
  await viewer.press("ArrowUp", "ArrowUp", "ArrowUp");
});

test("a range is selected on the ruler, with Shift, or by keys", async () => {
  await start();
  await viewer.drag(await viewer.within(".ruler", 0.5), await viewer.within(".ruler", 0.25));
  await assertInterval("range", [23250, 26500], 12);
  await viewer.page.keyboard.down("Shift");
  await viewer.drag(await viewer.within("canvas.tracks", 0.5), await viewer.within("canvas.tracks", 0.75));
  await viewer.page.keyboard.up("Shift");
  await assertInterval("range", [26500, 29750], 12);
  await viewer.press("]");
  await assertInterval("range", [26500, 33000], 12);
  await viewer.press("f");
  await assertInterval("view", [26175, 33325], 14);
  await viewer.press("Escape");
  assert.equal((await viewer.state()).range, undefined);
});

test("search ignores case, counts as the report does, and goes in order of time", async () => {
  await start();
  const barriers = report.listing
    .filter(({ text }) => text === "s_barrier")
    .reduce((sum, { hits }) => sum + hits, 0);
  const count = barriers.toLocaleString("en-US");
  await viewer.press("/");
  await viewer.page.keyboard.type("S_Barrier");
  const times = [];
  for (const ordinal of [1, 2, 3]) {
    await viewer.press("Enter");
    assert.deepEqual(
      [await viewer.text(".matches"), await viewer.text(".selection h3")],
      [`${ordinal} of ${count}`, "s_barrier"],
    );
    times.push(number((await viewer.facts(".selection")).Start));
  }
  assert.deepEqual(
    times,
    times.toSorted((a, b) => a - b),
  );
  const [from, to] = await viewer.interval("view");
  assert(from < times[2] && times[2] < to);
  await viewer.press("Shift+Enter", "Shift+Enter", "Shift+Enter");
  assert.equal(await viewer.text(".matches"), `${count} of ${count}`);
  await viewer.drag(await viewer.within(".ruler", 0.1), await viewer.within(".ruler", 0.9));
  assert.match(await viewer.text(".matches"), /^\d+ of \d\d?$/);
  await viewer.enter("Search", "no such thing");
  assert.equal(await viewer.text(".matches"), "no match");
  await viewer.press("Escape");
  assert.deepEqual([await viewer.text(".matches"), (await viewer.state()).search], ["", undefined]);
});

test("the keyboard alone selects instructions, opens tabs and shows the help", async () => {
  await start();
  await viewer.press("j");
  assert.match((await viewer.facts(".selection")).Wave, /^se0_sm0_sl0/);
  await viewer.press("j", "j");
  assert.match((await viewer.facts(".selection")).Wave, /^se0_sm1_sl0/);
  await viewer.press("3", "?");
  assert.equal(await viewer.text("nav [aria-current]"), "Source & ISA");
  assert.equal(await viewer.count("dialog[open]"), 1);
  await viewer.press("Escape");
});

test("the fragment brings back the view, and nonsense in it is ignored", async () => {
  const state = {
    tab: "events",
    filter: "duration > 200",
    view: "5000_6000",
    range: "5200_5900",
    event: "77",
    scroll: "40",
  };
  await viewer.open(demo, state);
  const before = [await viewer.text(".selection"), await viewer.text(".events"), await viewer.state()];
  await viewer.page.reload();
  await viewer.page.waitForSelector(".results");
  assert.deepEqual(
    [await viewer.text(".selection"), await viewer.text(".events"), await viewer.state()],
    before,
  );
  for (const key of Object.keys(state)) assert.equal(before[2][key], state[key]);

  const nonsense = {
    view: "9_x",
    range: "1",
    event: "1e9",
    row: "-3",
    line: "7_7",
    loop: "5",
    dispatch: "4",
  };
  await viewer.open(demo, { ...nonsense, tab: "timeline" });
  assert.deepEqual(await viewer.state(), { tab: "timeline" });
});

test("keys reach the page from a list, through AltGr, and on a summary that was never clicked", async () => {
  await start();
  await viewer.page.focus("[aria-label='Colour by']");
  await viewer.press("w");
  await assertInterval("view", [21500, 31500]);
  await viewer.page.dispatchEvent("body", "keydown", { key: "[", ctrlKey: true, altKey: true });
  await assertInterval("range", [21500, 31500]);
  await viewer.press("1", "PageDown");
  assert(Number((await viewer.state()).top) > 500);
});

test("tracks are hidden, moved and resized, by mouse and by keys", async () => {
  const label = (key) => `[data-key="se0.cu1.${key}"]`;
  const order = () =>
    viewer.page.$$eval(".labels .group", (groups) =>
      groups
        .map((it) => it.dataset.key.at(-1))
        .slice(3, 7)
        .join(""),
    );
  await start();
  await viewer.drag(await viewer.within(label("simd0"), 0.4), await viewer.within(label("simd2"), 0.4));
  assert.equal(await order(), "1203");
  await viewer.press("Shift+ArrowUp");
  assert.equal(await order(), "1023");

  const edge = await viewer.within(label("simd1.slot0"), 0.4, 0.95);
  await viewer.drag(edge, { ...edge, y: edge.y + 30 });
  await viewer.press("+");
  assert.equal((await viewer.box(label("simd1.slot0"))).height, 32 + 30 + 16);

  await viewer.press("h");
  await viewer.page.hover(label("simd0"));
  await viewer.click(`${label("simd0")} .hide`);
  await viewer.reopen(demo, await viewer.state());
  assert.equal(await viewer.count(".labels .slot"), 5);
  await viewer.click("text=Show 2 hidden");
  await viewer.click("text=Reset order and heights");
  assert.deepEqual([await order(), await viewer.count(".labels .slot")], ["0123", 8]);
});
