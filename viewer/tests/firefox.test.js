// The main paths in Firefox, which Playwright drives only in a build of its own.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import { installed, launch, number } from "./support.js";

const profile = launch("demo", "--output", "profile");
const { run } = launch("report", "profile");
const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath: process.env.FIREFOX ?? installed("firefox-esr", "firefox"),
  defaultViewport: { width: 1280, height: 720 },
  timeout: 120_000,
});
after(() => browser.close());
const page = await browser.newPage();
const faults = [];
page.on("pageerror", (error) => faults.push(error));
page.on("console", (message) => message.type() === "error" && faults.push(message.text()));

const text = (selector) => page.$eval(selector, (element) => element.textContent);
const shows = (selector, wanted) =>
  page.waitForFunction(
    (selector, wanted) => document.querySelector(selector)?.textContent.includes(wanted),
    {},
    selector,
    wanted,
  );
const coloursDrawn = () =>
  page.$eval("canvas.tracks", (canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return new Set(new Uint32Array(data.buffer)).size;
  });

test("in Firefox: from the summary to a launch, into its waves and their code, and back to a note", async () => {
  const [{ name, diagnosis }] = run.kernels;
  await page.goto(pathToFileURL(profile.page).href);
  await shows(".top-kernels [aria-current]", name);
  assert.equal((await page.$$(".roofline circle")).length, run.kernels.length);

  const { partner } = run.traces[diagnosis.trace];
  await page.keyboard.type(`/${partner.dispatch_id}\n`);
  await shows(".selection h3", name);
  assert((await coloursDrawn()) > 10);
  await page.keyboard.press("Escape");
  await page.keyboard.type("nlook here\no");
  await page.waitForSelector(".of-waves .legend[data-level=states]");

  const { x, y, width } = await (await page.$("canvas.tracks")).boundingBox();
  await page.mouse.move(x + width / 2, y + 100);
  for (let turn = 0; turn < 5; turn++) await page.mouse.wheel({ deltaY: -400 });
  await page.waitForSelector(".legend[data-level=instructions]");
  await page.mouse.click(x + width / 2, y + 100);
  await page.waitForSelector(".isa [aria-selected=true]");
  assert.equal(await text(".isa [aria-selected=true] .text"), await text(".selection h3"));

  await page.keyboard.press("4");
  await shows(".status", "events");
  const all = number(await text(".status"));
  await page.type("[aria-label=Filter]", "s_barrier\n");
  await page.waitForFunction(() =>
    document.querySelector(".results tbody tr")?.textContent.includes("s_barrier"),
  );
  assert(number(await text(".status")) < all);

  await page.evaluate(() => history.go(-2));
  await shows(".of-run .selection h3", name);
  await page.reload();
  await page.waitForSelector(".notes input");
  assert.equal(await page.$eval(".notes input", (input) => input.value), "look here");
  assert.deepEqual(faults, []);
});
