import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { demo, profile, viewer } from "./fixture.js";
import { Viewer, number, scratch } from "./support.js";

const notes = (tab = viewer) =>
  tab.page.$$eval(".notes input", (inputs) => inputs.map((input) => input.value));

async function write(tab, text) {
  await tab.press("n");
  await tab.page.keyboard.insertText(text);
  await tab.press("Enter");
}

async function load(name, content, message) {
  fs.writeFileSync(path.join(scratch, name), content);
  await viewer.page.setInputFiles("input[type=file]", path.join(scratch, name));
  await viewer.page.waitForSelector(`text=${message}`);
}

async function forget() {
  await viewer.page.evaluate(() => localStorage.clear());
  await viewer.page.reload();
}

test("notes are added, kept, saved and loaded, and a wrong file loses none", async () => {
  const text = 'why "so" </script> slow?';
  await viewer.open(demo, { tab: "timeline", event: "77" });
  const { Start, Wave } = await viewer.facts(".selection");
  await write(viewer, text);
  await viewer.press("w");
  assert((await viewer.state()).view, "Enter gives the keys back");
  const saved = await viewer.save("button:text-is('Save')");
  assert.deepEqual(JSON.parse(saved).notes, [{ time: number(Start), wave: Wave, text }]);

  await viewer.reopen(demo, { tab: "timeline" });
  assert.deepEqual(await notes(), [text]);
  await viewer.click("[aria-label='Delete note']");
  assert.deepEqual(await notes(), []);

  await load("notes.json", `\ufeff${saved.replaceAll("\n", "\r\n")}`, "Loaded 1 note, 1 of them new.");
  await load("again.json", saved, "Loaded 1 note, 0 of them new.");
  await load("other.json", '{"notes": 7}', "other.json is not a file of notes");
  assert.deepEqual(await notes(), [text]);
  await viewer.click(".notes .link");
  assert.equal((await viewer.facts(".selection")).Start, Start);

  // An earlier release kept a trace's notes as one such text.
  await forget();
  await viewer.page.evaluate(
    (text) => localStorage.setItem(`att-launch-notes:${JSON.parse(text).trace}`, text),
    saved,
  );
  await viewer.reopen(demo, { tab: "timeline" });
  assert.deepEqual(await notes(), [text]);
  await viewer.click("[aria-label='Delete note']");
  await viewer.reopen(demo, { tab: "timeline" });
  assert.deepEqual(await notes(), []);
});

test("two tabs keep each other's notes", async () => {
  const other = await Viewer.start(viewer.page.context());
  for (const tab of [viewer, other]) await tab.open(demo, { tab: "timeline" });
  await write(viewer, "first");
  await write(other, "second");
  await viewer.page.waitForSelector(".notes li:nth-child(2)");
  await other.page.close();
  await viewer.reopen(demo, { tab: "timeline" });
  assert.deepEqual(await notes(), ["first", "second"]);
  await forget();
});

test("Save writes the notes of the run and of its dispatches, and Load puts each back", async () => {
  await viewer.open(profile.page, { tab: "timeline", dispatch: "0" });
  await write(viewer, "on the waves");
  await viewer.open(profile.page, { tab: "timeline", event: "3" });
  await write(viewer, "on the run");
  const saved = await viewer.save("button:text-is('Save')");
  await forget();
  await viewer.open(profile.page, { tab: "timeline" });
  await load("all.json", saved, "Loaded 2 notes, 2 of them new.");
  assert.deepEqual(await notes(), ["on the run"]);
  await viewer.open(profile.page, { tab: "timeline", dispatch: "0" });
  assert.deepEqual(await notes(), ["on the waves"]);
  await forget();
});

test("where the browser keeps nothing, notes outlast a change of dispatch, and the page says so", async () => {
  await viewer.open(profile.page, { tab: "timeline" });
  await viewer.page.evaluate(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await write(viewer, "unkept");
  assert.match(await viewer.text(".annotations .hint"), /does not keep these notes/);
  for (const state of [{ dispatch: "0" }, {}]) await viewer.open(profile.page, { tab: "timeline", ...state });
  assert.deepEqual(await notes(), ["unkept"]);
  await viewer.save("button:text-is('Save')");
  await forget();
});
