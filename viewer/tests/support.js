// The real binary, Chromium, and the moves that a user makes on the page.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const project = fileURLToPath(new URL("../..", import.meta.url));
const binary = process.env.ATT_LAUNCH ?? path.join(project, "target/debug/att-launch");
export const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "att-view-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true }));

/** Runs att-launch in the scratch folder, and returns its JSON. */
export function launch(command, ...words) {
  const foreign = /^(ROCP|ROCM_|ROCR_|HIP_|SLURM_|OMPI_|PMI)/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !foreign.test(name)));
  env.XDG_CACHE_HOME = path.join(scratch, "cache");
  const options = { cwd: scratch, env, stdio: "pipe", encoding: "utf8", maxBuffer: Infinity };
  return JSON.parse(execFileSync(path.resolve(binary), [command, "--json", ...words], options));
}

/** The command of an application that launches what a capture has. */
export const replayOf = (capture) => [path.resolve(binary), "replay", capture];

/** Captures the demo's GEMM alone into the folder `name`, and returns the profile that it is taken from. */
export function captureGemm(name, ...flags) {
  const profile = launch("demo", "--output", `${name}-profile`, ...flags);
  const { root, processes, dispatches } = profile;
  const raw = path.join(root, processes[0].folder);
  const trace = fs.readdirSync(raw).find((file) => file.endsWith(`_${dispatches[0].dispatch_id}.att`));
  const replay = replayOf(path.join(raw, trace));
  const sources = path.join(project, "crates/demo/kernel");
  launch("collect", "--output", name, "--launch", "6", "--source-dir", sources, "--", ...replay);
  return profile;
}

/** A reference capture's folder, or else the test is skipped. */
export function reference(test, name) {
  const folder = path.join(project, "../shared/traces", name);
  if (fs.existsSync(folder)) return folder;
  assert(!process.env.ATT_LAUNCH_REQUIRE_ALL, `ATT_LAUNCH_REQUIRE_ALL needs the capture ${folder}`);
  test.skip("no reference captures in ../shared");
}

/** The first of these programs that is installed. */
export function installed(...names) {
  return process.env.PATH.split(":")
    .flatMap((folder) => names.map((name) => path.join(folder, name)))
    .find(fs.existsSync);
}

export const newWindow = (browser) => browser.newContext({ viewport: { width: 1400, height: 900 } });

export function startBrowser() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? installed("chromium", "chromium-browser", "google-chrome"),
    args: ["--disable-gpu", "--disable-quic"],
  });
}

export const number = (text) => parseFloat(text.replaceAll(",", "").replace("−", "-"));

/** Reads a time such as `1.5 ms`. */
export const nanoseconds = (text) =>
  Math.round(number(text) * 1000 ** ["ns", "µs", "ms", "s"].indexOf(text.split("\u00a0")[1]));

export function assertNear(actual, expected, slack) {
  assert(Math.abs(actual - expected) <= slack, `${actual} is not within ${slack} of ${expected}`);
}

/** A tab with a page in it. */
export class Viewer {
  /** Errors, breaches of the page's policy, and requests for anything but the page. */
  faults = [];

  /** The tabs of one window share what the browser stores. */
  static async start(window) {
    const viewer = new Viewer();
    const page = (viewer.page = await window.newPage());
    page.setDefaultTimeout(20_000);
    page.on("pageerror", (error) => viewer.faults.push(error.stack));
    page.on("console", (message) => message.type() === "error" && viewer.faults.push(message.text()));
    page.on("request", (request) => request.isNavigationRequest() || viewer.faults.push(request.url()));
    return viewer;
  }

  /** Shows a file in the state that the fragment gives. The same file is not loaded again. */
  async open(file, state = {}) {
    // Until the page has written its fragment, going to the one that it shows would change nothing.
    await this.state();
    await this.page.goto(`${pathToFileURL(path.resolve(scratch, file))}#${new URLSearchParams(state)}`);
    // Going to another part of the page takes its workspace away at once.
    await this.drawn();
    await this.page.waitForSelector("main[data-tab] .workspace", { state: "attached" });
    await this.page.evaluate(() => document.activeElement.blur());
    await this.drawn();
  }

  /** The same, with the file loaded anew. */
  async reopen(file, state) {
    await this.page.goto("about:blank");
    await this.open(file, state);
  }

  drawn() {
    return this.page.evaluate(async () => {
      for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    });
  }

  /** The fragment's parameters, which the page writes at once when it loses the focus. */
  async state() {
    await this.drawn();
    const hash = await this.page.evaluate(() => (dispatchEvent(new Event("blur")), location.hash));
    return Object.fromEntries(new URLSearchParams(hash.slice(1)));
  }

  async interval(key) {
    return (await this.state())[key]?.split("_").map(Number);
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
    await this.drawn();
  }

  async click(selector) {
    await this.page.locator(selector).first().click();
    await this.drawn();
  }

  async choose(label, value) {
    await this.page.getByLabel(label, { exact: true }).selectOption(value);
    await this.drawn();
  }

  /** Types into a field, and presses Enter. */
  async enter(label, text) {
    await this.page.getByLabel(label, { exact: true }).fill(text);
    await this.press("Enter");
  }

  async clickAt({ x, y }) {
    await this.page.mouse.click(x, y);
    await this.drawn();
  }

  async drag(from, to) {
    const { mouse } = this.page;
    await mouse.move(from.x, from.y);
    await mouse.down();
    await mouse.move(to.x, to.y, { steps: 2 });
    await mouse.up();
    await this.drawn();
  }

  /** The text of the file that a button saves. */
  async save(selector) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.click(selector)]);
    return fs.readFileSync(await download.path(), "utf8");
  }

  text(selector) {
    return this.page.locator(selector).first().textContent();
  }

  box(selector) {
    return this.page.locator(selector).first().boundingBox();
  }

  count(selector) {
    return this.page.locator(selector).count();
  }

  /** The texts of the children of each match. */
  rows(selector) {
    return this.page.$$eval(selector, (rows) =>
      rows.map((row) => [...row.children].map((cell) => cell.textContent)),
    );
  }

  /** The first list of names and values in an element. */
  async facts(selector) {
    const [cells] = await this.rows(`${selector} dl`);
    return Object.fromEntries(cells.flatMap((name, at) => (at % 2 ? [] : [[name, cells[at + 1]]])));
  }

  /** A point of a canvas, by its shares of the width and the height. */
  async within(selector, across, down = 0.5) {
    const { x, y, width, height } = await this.box(selector);
    return { x: x + across * width, y: y + down * height };
  }

  /** The point at a time, so many pixels below the top of the tree's row with that key. */
  async pointAt([from, to], time, key, below) {
    const { x } = await this.within("canvas.tracks", (time - from) / (to - from));
    return { x, y: (await this.box(`[data-key="${key}"]`)).y + below };
  }

  /** The colour of the tracks at a point, as #rrggbb. */
  colourAt(point) {
    return this.page.$eval(
      "canvas.tracks",
      (canvas, { x, y }) => {
        const box = canvas.getBoundingClientRect();
        const { data } = canvas.getContext("2d").getImageData(x - box.x, y - box.y, 1, 1);
        return `#${[...data.slice(0, 3)].map((part) => part.toString(16).padStart(2, "0")).join("")}`;
      },
      point,
    );
  }

  colourNamed(name) {
    return this.page.evaluate((name) => getComputedStyle(document.body).getPropertyValue(`--${name}`), name);
  }
}
