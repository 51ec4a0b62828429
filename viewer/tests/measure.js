// Measures pages: size, time to draw, and frames a second. Run it through scripts/measure-view.

import os from "node:os";
import path from "node:path";
import { Viewer, launch, startBrowser } from "./support.js";

const SECONDS_PER_RUN = 3;

/** Presses one key at every frame, and returns the frames a second and the slowest frame. */
function run(page, keys) {
  return page.evaluate(
    async ([keys, seconds]) => {
      const times = [await new Promise(requestAnimationFrame)];
      while (times.length <= keys.length || times.at(-1) - times[0] < 1000 * seconds) {
        dispatchEvent(new KeyboardEvent("keydown", { key: keys[(times.length - 1) % keys.length] }));
        times.push(await new Promise(requestAnimationFrame));
      }
      const slowest = Math.max(...times.slice(1).map((time, at) => time - times[at]));
      const rate = (1000 * (times.length - 1)) / (times.at(-1) - times[0]);
      return `${rate.toFixed(0)} frames/s, slowest frame ${slowest.toFixed(0)} ms`;
    },
    [keys, SECONDS_PER_RUN],
  );
}

const browser = await startBrowser();
console.log(
  `${os.cpus().length} × ${os.cpus()[0].model}, Chromium ${browser.version()} without a GPU, 1400 × 900`,
);
for (const trace of process.argv.slice(2)) {
  const began = performance.now();
  const { output, bytes, dispatches } = launch("view", path.resolve(trace));
  const written = (performance.now() - began) / 1000;
  const instructions = dispatches.reduce((sum, dispatch) => sum + dispatch.embedded_instructions, 0);
  console.log(
    `${path.basename(trace)}: ${instructions.toLocaleString("en-US")} instructions, load ${os.loadavg()[0]}`,
  );
  console.log(`  ${(bytes / 1e6).toFixed(2)} MB, written in ${written.toFixed(1)} s`);

  const viewer = await Viewer.start(browser);
  const { page } = viewer;
  await viewer.open(output, { tab: "timeline" });
  console.log(
    `  timeline drawn after ${((await page.evaluate(() => performance.now())) / 1000).toFixed(2)} s`,
  );

  await viewer.press("j", "Escape", "w");
  console.log(`  panning, all in view: ${await run(page, "dada")}`);
  let steps = 0;
  for (; (await viewer.count(".legend[data-level=instructions]")) === 0; steps++) await viewer.press("w");
  console.log(`  panning, most instructions in view: ${await run(page, "d".repeat(20) + "a".repeat(20))}`);
  console.log(`  zooming between the two: ${await run(page, "s".repeat(steps) + "w".repeat(steps))}`);
  await viewer.press("j", "0");
  console.log(`  zooming with a selection: ${await run(page, "w".repeat(steps) + "s".repeat(steps))}`);
  if (viewer.faults.length > 0) throw new Error(viewer.faults.join("\n"));
  await page.close();
}
await browser.close();
