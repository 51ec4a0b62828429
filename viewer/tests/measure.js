// Measures pages: size, time to draw, and frames a second. Run it through scripts/measure-view.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Viewer, launch, startBrowser } from "./support.js";

const SECONDS_PER_RUN = 2;

const browser = await startBrowser();
const devtools = await browser.newBrowserCDPSession();

/** Of all the browser's processes. Unlike a wall time, it means something on a busy machine. */
async function cpuSeconds() {
  const { processInfo } = await devtools.send("SystemInfo.getProcessInfo");
  return processInfo.reduce((sum, { cpuTime }) => sum + cpuTime, 0);
}

/** Presses one key at every frame, going round the keys, and prints the rate. */
async function run(name, page, keys) {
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
    [keys, SECONDS_PER_RUN],
  );
  const cpu = (1000 * ((await cpuSeconds()) - before)) / frames;
  console.log(
    `  ${name}: ${((1000 * frames) / milliseconds).toFixed(0)} frames/s, ${cpu.toFixed(0)} ms of CPU each`,
  );
}

async function measure(file) {
  const viewer = await Viewer.start(browser);
  const { page } = viewer;
  const before = await cpuSeconds();
  await viewer.open(file, { tab: "timeline" });
  const drawn = (await page.evaluate(() => performance.now())) / 1000;
  console.log(
    `  timeline drawn after ${drawn.toFixed(1)} s, ${((await cpuSeconds()) - before).toFixed(1)} s of CPU`,
  );

  await viewer.press("w");
  await run("panning, nearly all in view", page, "da");
  let steps = 0;
  for (; (await viewer.count(".legend[data-level=instructions]")) === 0; steps++) await viewer.press("w");
  await run("panning, the most instructions drawn", page, "d".repeat(20) + "a".repeat(20));
  await viewer.press("j");
  await run("zooming between the two, with a selection", page, "s".repeat(steps + 1) + "w".repeat(steps + 1));
  if (viewer.faults.length > 0) throw new Error(viewer.faults.join("\n"));
  await page.close();
}

console.log(
  `${os.cpus().length} × ${os.cpus()[0].model}, Chromium ${browser.version()} without a GPU, 1400 × 900`,
);
for (const input of process.argv.slice(2).map((name) => path.resolve(name))) {
  const file = input.endsWith(".html") ? input : launch("view", input).output;
  const megabytes = (fs.statSync(file).size / 1e6).toFixed(2);
  console.log(`${path.basename(input)}: ${megabytes} MB (load average ${os.loadavg()[0].toFixed(1)})`);
  await measure(file);
}
await browser.close();
