// The notes that a release saved load into a page of today. The trace that they describe is not among the samples.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { viewer } from "./fixture.js";
import { launch, reference, scratch } from "./support.js";

test("the notes that a release saved load whole", async (t) => {
  const folder = reference(t, "../released");
  if (!folder) return;
  for (const archive of fs.readdirSync(folder).filter((name) => name.endsWith(".tar.zst"))) {
    execFileSync("tar", ["-xf", path.join(folder, archive), "-C", scratch]);
    const release = path.join(scratch, path.basename(archive, ".tar.zst"));
    const file = path.join(release, "notes.json");
    const { notes } = JSON.parse(fs.readFileSync(file, "utf8"));
    await viewer.open(launch("view", path.join(release, "capture")).output, { tab: "timeline" });
    await viewer.page.setInputFiles("input[type=file]", file);
    await viewer.page.waitForSelector(`text=Loaded ${notes.length} notes`);
    assert.deepEqual(JSON.parse(await viewer.save("button:text-is('Save')")).notes, notes);
  }
});
