// What all browser tests share: the demo's profile, its GEMM alone with report and bundle, and one tab.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, afterEach } from "node:test";
import { Viewer, captureGemm, launch, newWindow, scratch, startBrowser } from "./support.js";

export const profile = captureGemm("slow");
export const { output: demo } = launch("view", "slow", "--output", "slow/view.html");
export const report = launch("report", "slow", "--top", "1000", "--show", "listing");

const folderName = fs.readdirSync(path.join(scratch, "slow")).find((name) => name.startsWith("ui_output"));
export const bundle = path.join(scratch, "slow", folderName);
export const readJson = (...parts) => JSON.parse(fs.readFileSync(path.join(...parts), "utf8"));

const { code } = readJson(bundle, "code.json");

/** A wave of the bundle, which reaches the tests by another way than the page. */
export function readWave(name) {
  const { wave } = readJson(bundle, `${name}.json`);
  const records = wave.instructions.map(([time, , stall, duration, row]) => ({
    time,
    stall,
    duration,
    text: code[row][0],
  }));
  return { ...wave, records };
}

export const waveNames = fs
  .readdirSync(bundle)
  .flatMap((file) => file.match(/^(se.*_wv\d+)\.json$/)?.[1] ?? []);

const browser = await startBrowser();
export const viewer = await Viewer.start(await newWindow(browser));
afterEach(() => assert.deepEqual(viewer.faults.splice(0), []));
after(() => browser.close());
