// Measures pages: size, time to draw, and frames a second. Run it through scripts/measure-view.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { Viewer, launch, newWindow, scratch, startBrowser } from "./support.js";

const ROUNDS = Number(process.env.ROUNDS ?? 5);
const SECONDS_PER_MOVE = 1.5;
/** A run has no scale at which its drawing changes, so it is zoomed in by this many steps. */
const MOST_ZOOM_STEPS = 20;

const browser = await startBrowser();
const devtools = await browser.newBrowserCDPSession();

/** Of all the browser's processes. Unlike a wall time, it means something on a busy machine. */
async function cpuSeconds() {
  const { processInfo } = await devtools.send("SystemInfo.getProcessInfo");
  return processInfo.reduce((sum, { cpuTime }) => sum + cpuTime, 0);
}

/** Writes a run's launches as CSV, so many times one after another, and returns the folder. */
function repeated(input, times) {
  const folder = fs.mkdtempSync(path.join(scratch, "repeated-"));
  launch("export", input, "--format", "csv", "--output", folder);
  const name = fs.readdirSync(folder).find((name) => name.endsWith("kernel_trace.csv"));
  const cellsOf = (line) => line.match(/"(?:[^"]|"")*"|[^,]+|(?<=,)(?=,|$)/g);
  const [head, ...rows] = fs.readFileSync(path.join(folder, name), "utf8").trimEnd().split("\n").map(cellsOf);
  const shifted = [["Start_Timestamp", "End_Timestamp"], ["Dispatch_Id"], ["Correlation_Id"]].flatMap(
    (names) => {
      const columns = names.map((name) => head.indexOf(`"${name}"`));
      const values = rows
        .flatMap((row) => columns.map((column) => BigInt(row[column])))
        .sort((a, b) => Number(a - b));
      return columns.map((column) => [column, values.at(-1) - values[0] + 1n]);
    },
  );
  for (let copy = 1; copy < times; copy++) {
    for (const row of rows) for (const [column, span] of shifted) row[column] = BigInt(row[column]) + span;
    fs.appendFileSync(path.join(folder, name), rows.map((row) => `${row.join(",")}\n`).join(""));
  }
  return folder;
}

/** The page of an argument: a finished page, a path that `view` takes, or `10x:PATH`. */
function prepare(argument) {
  const [, times, name] = argument.match(/^(?:(\d+)x:)?(.*)$/s);
  const label = (times ? `${times} × ` : "") + path.basename(name);
  if (name.endsWith(".html")) return { label, file: path.resolve(name), rounds: [] };
  const input = times ? repeated(path.resolve(name), Number(times)) : path.resolve(name);
  const start = performance.now();
  const { output } = launch("view", input);
  return {
    label: `${label} (view took ${((performance.now() - start) / 1000).toFixed(2)} s)`,
    file: output,
    rounds: [],
  };
}

/** Presses one key at every frame, going round the keys. */
async function move(name, page, keys) {
  const before = await cpuSeconds();
  const { frames, milliseconds } = await page.evaluate(
    async ([keys, seconds]) => {
      const start = await new Promise(requestAnimationFrame);
      let [frames, milliseconds] = [0, 0];
      while (frames % keys.length > 0 || milliseconds < 1000 * seconds) {
        dispatchEvent(new KeyboardEvent("keydown", { key: keys[frames++ % keys.length] }));
        milliseconds = (await new Promise(requestAnimationFrame)) - start;
      }
      return { frames, milliseconds };
    },
    [keys, SECONDS_PER_MOVE],
  );
  return {
    [`${name}: frames/s`]: (1000 * frames) / milliseconds,
    [`${name}: ms of CPU a frame`]: (1000 * ((await cpuSeconds()) - before)) / frames,
  };
}

/** Where the histogram is highest, as a share of its width. */
function busiestPlace(canvas) {
  const row = new Uint32Array(canvas.getContext("2d").getImageData(4, 3, canvas.width - 8, 1).data.buffer);
  const background = row.toSorted()[row.length >> 1];
  return (
    (4 +
      Math.max(
        0,
        row.findIndex((pixel) => pixel !== background),
      )) /
    canvas.width
  );
}

async function measure(file) {
  const window = await newWindow(browser);
  const viewer = await Viewer.start(window);
  const { page } = viewer;
  await page.addInitScript(() => {
    const note = () =>
      document.querySelector(".legend[data-level]")
        ? (self.drawnAt = performance.now())
        : requestAnimationFrame(note);
    note();
  });
  const before = await cpuSeconds();
  await page.goto(`${pathToFileURL(file)}#tab=timeline`);
  const drawnAt = await (
    await page.waitForFunction(() => self.drawnAt, null, { timeout: 300_000 })
  ).jsonValue();
  const figures = {
    MB: fs.statSync(file).size / 1e6,
    "drawn after: s": drawnAt / 1000,
    "drawn after: s of CPU": (await cpuSeconds()) - before,
  };

  const busiest = await viewer.within(
    "canvas.overview",
    await page.$eval("canvas.overview", busiestPlace),
    0.2,
  );
  await viewer.press("w");
  Object.assign(figures, await move("panning, nearly all in view", page, "da"));
  let steps = 0;
  for (; steps < MOST_ZOOM_STEPS && (await viewer.count(".legend[data-level=instructions]")) === 0; steps++)
    await viewer.press("w");
  await viewer.clickAt(busiest);
  Object.assign(
    figures,
    await move("panning close up, at the busiest place", page, "d".repeat(10) + "a".repeat(10)),
  );
  await viewer.press("j");
  Object.assign(
    figures,
    await move("zooming, with a selection", page, "s".repeat(steps + 1) + "w".repeat(steps + 1)),
  );
  if (viewer.faults.length > 0) throw new Error(viewer.faults.join("\n"));
  await window.close();
  return figures;
}

const pages = process.argv.slice(2).map(prepare);
// In turns, so that a change of the machine's load falls on all alike.
for (let round = 0; round < ROUNDS; round++)
  for (const page of pages) page.rounds.push(await measure(page.file));

console.log(
  `${os.cpus().length} × ${os.cpus()[0].model}, Chromium ${browser.version()} without a GPU, 1400 × 900`,
);
console.log(
  `Medians of ${ROUNDS} rounds, with their ratios to the page before; load average ${os.loadavg()[0].toFixed(1)}`,
);
const median = ({ rounds }, name) =>
  rounds.map((figures) => figures[name]).sort((a, b) => a - b)[ROUNDS >> 1];
pages.forEach((page, at) => {
  console.log(page.label);
  for (const name of Object.keys(page.rounds[0])) {
    const ratio = at > 0 ? `${(median(page, name) / median(pages[at - 1], name)).toFixed(2)} ×` : "";
    console.log(`  ${name.padEnd(60)}${median(page, name).toFixed(2).padStart(8)}${ratio.padStart(10)}`);
  }
});
await browser.close();
