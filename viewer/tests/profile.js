// Pages of our own captures: the demo's profile, and the services that no recording has.

import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { profile, viewer } from "./fixture.js";
import { checkKernels } from "./run.js";
import { assertNear, launch, nanoseconds, number, replayOf, scratch } from "./support.js";

const { run } = launch("report", profile.root);

test("a profile opens on its kernels, each with the report's verdict, speed of light and point", async () => {
  await checkKernels(profile.page, run);
  await viewer.open(profile.page);
  assert.match(await viewer.text("header .badge"), /^synthetic/);
  for (const { name, diagnosis, speed_of_light } of run.kernels) {
    await viewer.page.focus(`.roofline circle:has(title:text-matches("^${name}:"))`);
    await viewer.press("Enter");
    assert.equal(await viewer.text(".top-kernels [aria-current]"), name);
    assert.equal(await viewer.text(".kernel-verdict .bound"), diagnosis.bound.summary.replaceAll("`", ""));
    const shares = (await viewer.rows(".speed-of-light tbody tr")).map((cells) => number(cells[2]));
    speed_of_light.forEach(({ share }, at) => assertNear(shares[at], 100 * share, 0.051));
  }

  // Both axes are logarithmic, so distances on each are as the logarithms of the report's figures.
  const dots = await viewer.page.$$eval(".roofline circle", (dots) =>
    dots.map((dot) => [dot.cx.baseVal.value, dot.cy.baseVal.value]),
  );
  ["operations_per_byte", "operations_per_second"].forEach((key, axis) => {
    const between = ([first, second, third]) => (second - first) / (third - first);
    const expected = between(run.kernels.map(({ roofline }) => Math.log(roofline[key])));
    assertNear(between(dots.toReversed().map((dot) => dot[axis])), expected, 0.001);
  });
});

test("a click on a traced launch opens its waves, and Back returns", async () => {
  const { partner, dispatch_id } = run.traces[0];
  await viewer.open(profile.page, { tab: "timeline" });
  await viewer.enter("Search", String(partner.dispatch_id));
  assert.equal(nanoseconds((await viewer.facts(".selection")).Duration), partner.duration_ns);
  const before = await viewer.state();
  const queue = await viewer.page.getAttribute(".labels [data-key*=queue]", "data-key");
  await viewer.clickAt(await viewer.pointAt([0, 2], 1, queue, 10));
  await viewer.page.waitForSelector(".of-waves .legend[data-level]");
  assert.equal(await viewer.text("h1"), partner.kernel);
  assert.match(await viewer.text("[aria-label=Show] :checked"), new RegExp(`^dispatch ${dispatch_id},`));
  await viewer.page.goBack();
  await viewer.page.waitForSelector(".of-run .legend[data-level]");
  assert.deepEqual(await viewer.state(), before);
});

test("a finding of the run leads to its instruction in the waves", async () => {
  await viewer.open(profile.page);
  await viewer.click(".kernel-verdict h3 button");
  await viewer.page.waitForSelector(".of-waves .selection dl");
  const { findings, bound } = run.kernels[0].diagnosis;
  assert.equal((await viewer.facts(".selection")).Address, findings[0].site.pc);
  assert.equal(await viewer.text(".summary > .bound"), bound.summary.replaceAll("`", ""));
});

test("streamed counters are drawn within their launch, and a call has its arguments", async () => {
  const flags = "--kernel-trace --hip-trace --spm-beta-enabled --spm TCC_HIT --launch 2".split(" ");
  launch("collect", "--output", "streamed", ...flags, "--", ...replayOf(path.join(scratch, "slow")));
  const [{ spm }] = launch("report", "streamed").run.kernels;
  await viewer.open(launch("view", "streamed").output, { tab: "timeline" });
  const figures = async () => (await viewer.rows(".labels .track")).find(([name]) => name === "TCC_HIT")[1];
  const whole = await figures();
  assert(spm.TCC_HIT > 0 && /max [1-9]/.test(whole), whole);
  for (const [dispatch, expected] of [
    [2, whole],
    [1, "no samples"],
  ]) {
    await viewer.enter("Search", `dispatch = ${dispatch}`);
    await viewer.page.focus("canvas.tracks");
    await viewer.press("[", "]");
    assert.equal(await figures(), expected);
    await viewer.press("Escape");
  }
  await viewer.press("l");
  assert.equal(await viewer.count(".selection h4:text-is('Arguments') + dl:has(dd)"), 1);
});

test("SPM by itself is drawn on the GPU's clock", async () => {
  const flags = "--spm-beta-enabled --spm TCC_HIT --launch 2".split(" ");
  launch("collect", "--output", "alone", ...flags, "--", ...replayOf(path.join(scratch, "slow")));
  const { output, warnings } = launch("view", "alone");
  await viewer.open(output, { tab: "timeline" });
  assert.deepEqual([warnings, await viewer.count("text=Ticks of the GPU's clock")], [[], 1]);
  assert.match(await viewer.text(".labels .track .figures"), /max [1-9]/);
});
