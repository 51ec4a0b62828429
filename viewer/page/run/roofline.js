import { card } from "../ui/cards.js";
import { cssColour, make, styled } from "../ui/dom.js";
import { metric, shortened } from "../ui/format.js";
import { pressable, svg } from "../ui/svg.js";
import { briefName, colourOf } from "./names.js";

/** @import { Kernel, Roofline } from "./report.js" */

const [WIDTH, HEIGHT] = [560, 290];
const [LEFT, RIGHT, TOP, BOTTOM] = [68, 552, 14, 252];
/** More points would hide those that matter. */
const MOST_POINTS = 40;
/** Of more points, only the chosen one has its name beside it. */
const MOST_NAMED = 4;

/**
 * Whole decades around some values, and the place of a value between two ends.
 * @param {number[]} values
 * @param {number} start
 * @param {number} end
 */
function logAxis(values, start, end) {
  const low = Math.floor(Math.log10(Math.min(...values) / 1.5));
  const high = Math.max(low + 2, Math.ceil(Math.log10(Math.max(...values) * 1.5)));
  const every = Math.ceil((high - low) / 8);
  const powers = Array.from({ length: high - low + 1 }, (_, at) => low + at).filter(
    (power) => power % every === 0,
  );
  return {
    least: 10 ** low,
    most: 10 ** high,
    ticks: powers.map((power) => Number(`1e${power}`)),
    place: (/** @type {number} */ value) =>
      start + ((end - start) * (Math.log10(value) - low)) / (high - low),
  };
}

/**
 * The heaviest kernels that have counters, under the roofs of the chosen one's GPU.
 * @param {Kernel[]} kernels
 * @param {number} chosen
 * @param {(index: number) => void} choose
 */
export function rooflineCard(kernels, chosen, choose) {
  const known = kernels.flatMap(({ name, share, roofline }, index) =>
    roofline ? [{ name, share, index, ...roofline }] : [],
  );
  const plotted = known.filter((point) => point.operations_per_byte > 0 && point.operations_per_second > 0);
  const points = plotted.filter(({ index }, rank) => rank < MOST_POINTS || index === chosen);
  if (points.length === 0) return null;
  const { peak_bandwidth: bandwidth, roofs } = points.find(({ index }) => index === chosen) ?? points[0];
  const peaks = roofs.map((roof) => roof.operations_per_second);
  const ridges = bandwidth ? peaks.map((peak) => peak / bandwidth) : [];
  const across = logAxis([...points.map((point) => point.operations_per_byte), ...ridges], LEFT, RIGHT);
  const up = logAxis([...points.map((point) => point.operations_per_second), ...peaks], BOTTOM, TOP);

  const dots = points.toReversed().flatMap(({ name, share, index, uncounted, ...point }) => {
    const [cx, cy] = [across.place(point.operations_per_byte), up.place(point.operations_per_second)];
    const r = 4 + 7 * Math.sqrt(share ?? 0);
    const figures = `${metric(point.operations_per_byte)} operations a byte, ${metric(point.operations_per_second, "op/s")}`;
    const label = `${shortened(name, 120)}: ${uncounted.length > 0 ? "at least " : ""}${figures}`;
    const dot = styled(svg("circle", { cx, cy, r, class: index === chosen ? "chosen" : "" }), {
      fill: cssColour(colourOf(name)),
    });
    const isLeft = cx > (LEFT + RIGHT) / 2;
    const place = {
      x: isLeft ? cx + r : cx + r + 4,
      y: isLeft ? cy + r + 11 : cy + 8,
      "text-anchor": isLeft ? "end" : "start",
    };
    const caption = svg("text", { ...place, class: "name" }, shortened(briefName(name), 32));
    return [
      pressable(dot, label, () => choose(index)),
      (index === chosen || points.length <= MOST_NAMED) && caption,
    ];
  });
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group", "aria-label": "Roofline" },
    ...grid(across, up),
    ...roofLines({ peak_bandwidth: bandwidth, roofs }, across, up),
    ...dots,
  );
  const lacking = known.find(({ index }) => index === chosen)?.uncounted ?? [];
  const notes = [
    !points.some(({ index }) => index === chosen) &&
      (kernels[chosen].roofline
        ? "The chosen kernel has no counted operations, and so no point."
        : "The chosen kernel's point is unknown."),
    lacking.length > 0 && `Not counted, so its point may lie further up and right: ${lacking.join(", ")}.`,
    !bandwidth && "The memory's peak is unknown.",
    plotted.length > points.length && `The heaviest ${points.length} of ${plotted.length} kernels.`,
  ];
  const note = "of mean launches, under published peaks; a dot's size is its share of the time";
  return card("roofline", "Roofline", note, picture, make("p", "hint", notes.filter(Boolean).join(" ")));
}

/**
 * @param {ReturnType<typeof logAxis>} across
 * @param {ReturnType<typeof logAxis>} up
 */
function grid(across, up) {
  return [
    ...across.ticks.flatMap((tick) => [
      svg("path", { class: "grid", d: `M${across.place(tick)} ${TOP}V${BOTTOM}` }),
      svg(
        "text",
        { x: across.place(tick), y: BOTTOM + 14, "text-anchor": "middle" },
        tick < 1 ? String(tick) : metric(tick).replace(/\.0+/, ""),
      ),
    ]),
    ...up.ticks.flatMap((tick) => [
      svg("path", { class: "grid", d: `M${LEFT} ${up.place(tick)}H${RIGHT}` }),
      svg(
        "text",
        { x: LEFT - 5, y: up.place(tick) + 4, "text-anchor": "end" },
        metric(tick, "op/s").replace(/\.0+/, ""),
      ),
    ]),
    svg(
      "text",
      { x: (LEFT + RIGHT) / 2, y: HEIGHT - 5, "text-anchor": "middle" },
      "Operations for each byte that leaves L2",
    ),
  ];
}

/**
 * @param {Pick<Roofline, "peak_bandwidth" | "roofs">} roofline
 * @param {ReturnType<typeof logAxis>} across
 * @param {ReturnType<typeof logAxis>} up
 */
function roofLines({ peak_bandwidth: bandwidth, roofs }, across, up) {
  // Types with one peak share a line.
  const peaks = [...new Set(roofs.map((roof) => roof.operations_per_second))].sort((a, b) => b - a);
  let captionBelow = 0;
  const flat = peaks.flatMap((peak) => {
    const [from, y] = [bandwidth ? across.place(peak / bandwidth) : LEFT, up.place(peak)];
    const names = roofs.filter((roof) => roof.operations_per_second === peak).map(({ name }) => name);
    // No kernel lies to the left of the slope.
    const place =
      from > LEFT + 170 ? { x: from - 16, "text-anchor": "end" } : { x: from + 4, "text-anchor": "start" };
    captionBelow = Math.max(y + (from > LEFT + 170 ? 1 : -4), captionBelow + 11);
    return [
      svg("path", { class: "roof", d: `M${from} ${y}H${RIGHT}` }),
      svg("text", { ...place, y: captionBelow }, `${names.join(", ")}: ${metric(peak, "op/s")}`),
    ];
  });
  if (!bandwidth) return flat;
  const ends = [
    Math.max(across.least, up.least / bandwidth),
    Math.min(across.most, (peaks[0] ?? up.most) / bandwidth),
  ];
  const [[x0, y0], [x1, y1]] = ends.map((ratio) => [across.place(ratio), up.place(ratio * bandwidth)]);
  const angle = (Math.atan2(y1 - y0, x1 - x0) * 180) / Math.PI;
  return [
    ...flat,
    svg("path", { class: "roof", d: `M${x0} ${y0}L${x1} ${y1}` }),
    svg(
      "text",
      { x: x0 + 0.3 * (x1 - x0), y: y0 - 6, transform: `rotate(${angle} ${x0} ${y0})` },
      `memory: ${metric(bandwidth, "B/s")}`,
    ),
  ];
}
