import { busyTrack } from "../timeline/busy-track.js";
import { seriesTrack } from "../timeline/series-track.js";
import { TreeBuilder } from "../timeline/tree.js";
import { BarPainter, barTrack } from "./bar-track.js";
import { busyTime } from "./bars.js";
import { homeKey, isOnHost, streamKey } from "./system-trace.js";

/** @import { Interval } from "../data/types.js" */
/** @import { TreeNode } from "../timeline/track.js" */
/** @import { RunSession, SystemTrace } from "./system-trace.js" */
/** @import { Site } from "./types.js" */

/** A group with more rows than this starts closed. */
const MOST_OPEN = 12;
/** Bytes in use matter less than the threads that they would push out of sight. */
const MOST_OPEN_LEVELS = 3;
const KIND_ORDER = ["kernel", "copy", "range", "call", "memory"];
const GPU = { colour: "state-exec", name: "busy", title: (/** @type {string} */ state) => `GPU ${state}` };
const PLOT_GROUPS = {
  level: "Memory",
  launch: "Counters of launches",
  device: "Counters of the device",
  spm: "SPM, spread over each launch",
};

/**
 * Until when the page holds all events of these sites.
 * @param {SystemTrace} trace
 * @param {Site[]} sites
 */
function knownUntil({ processes, bounds }, sites) {
  const cut = (/** @type {Site} */ site) =>
    processes[site.process].left_out.find(({ domain }) => domain === site.domain);
  return sites.reduce((time, site) => Math.min(time, cut(site)?.from ?? time), bounds[1]);
}

/**
 * When a GPU runs a kernel of any process, or null if it ran none.
 * @param {SystemTrace} trace
 * @param {number} device
 */
export function deviceUse(trace, device) {
  const isOnIt = trace.pass.sites.map((site) => site.kind === "kernel" && site.device === device);
  const sites = trace.pass.sites.filter((_, at) => isOnIt[at]);
  if (sites.length === 0) return null;
  const { time, site, count } = trace.events;
  const launches = [];
  for (let event = 0; event < count; event++) if (isOnIt[site[event]]) launches.push(event);
  if (sites.some(({ process }) => process !== sites[0].process)) launches.sort((a, b) => time[a] - time[b]);
  const busy = busyTime(trace.events, launches);
  return { busy, window: /** @type {Interval} */ ([trace.bounds[0], knownUntil(trace, sites)]) };
}

/**
 * Nodes, with their GPUs and queues, and their processes, threads and streams.
 * @param {RunSession} session
 * @param {ReturnType<typeof deviceUse>[]} uses of each device
 */
export function runTree(session, uses) {
  const { trace, clock } = session;
  const { nodes, devices, sites } = trace.pass;
  const [tree, painter] = [new TreeBuilder(), new BarPainter(trace)];
  const node = (/** @type {number} */ index) => tree.node(null, `n${index}`, nodes[index].label);
  /** @type {(index: number) => TreeNode} */
  const device = (index) => {
    const { node: host, name, product } = devices[index];
    return tree.node(node(host), `d${index}`, product ? `${name}: ${product}` : name);
  };
  /** @type {(index: number) => TreeNode} */
  const process = (index) =>
    tree.node(node(trace.processes[index].node), `p${index}`, trace.processes[index].label);
  const ofProcess = (/** @type {number} */ index) =>
    trace.processes.length > 1 && trace.processes[index].pid ? `, pid ${trace.processes[index].pid}` : "";

  // GPUs come first, as they are what the run is about.
  const order = [...devices.keys()].sort(
    (a, b) => Number(!uses[a]) - Number(!uses[b]) || byName(devices[a].name, devices[b].name),
  );
  for (const index of order) {
    const use = uses[index];
    device(index).track = use ? busyTrack(use, GPU, clock) : undefined;
  }

  /** @type {Map<TreeNode, Site[]>} */
  const tracks = new Map();
  /** @type {(parent: TreeNode, key: string, label: string, site: Site) => void} */
  const add = (parent, key, label, site) => {
    const added = tree.node(parent, key, label);
    if (!tracks.get(added)?.push(site)) tracks.set(added, [site]);
  };
  for (const site of sites.toSorted(inTreeOrder)) {
    const isOnDevice = site.device !== null && site.kind !== "memory";
    const parent = isOnDevice ? device(site.device ?? 0) : process(site.process);
    add(parent, homeKey(site), homeLabel(site) + (isOnDevice ? ofProcess(site.process) : ""), site);
  }
  for (const site of sites.toSorted((a, b) => (a.stream ?? 0) - (b.stream ?? 0))) {
    const key = streamKey(site);
    if (key)
      add(
        tree.node(process(site.process), `p${site.process}.streams`, "Streams"),
        key,
        `Stream ${site.stream}`,
        site,
      );
  }
  for (const [added, sites] of tracks) {
    const bars = trace.bars.get(added.key);
    const about = {
      isDevice: !isOnHost(sites[0]) && sites[0].kind !== "memory",
      knownUntil: knownUntil(trace, sites),
    };
    added.track = bars && barTrack(session, painter, bars, about);
  }
  trace.plots.forEach(({ process, device: owner, kind, name, series, known_until }, index) => {
    const group = tree.node(device(owner), `d${owner}.${kind}`, PLOT_GROUPS[kind]);
    tree.node(group, `plot${index}`, name + ofProcess(process)).track = seriesTrack(
      series,
      clock,
      known_until ?? Infinity,
    );
  });

  // Beside devices that did work, those that only have counters start closed.
  const hasWork = devices.map((_, index) =>
    sites.some((site) => site.device === index && site.kind !== "memory"),
  );
  for (const index of order) device(index).open = hasWork[index] || !hasWork.includes(true);
  for (const group of tree.roots.flatMap(({ children }) => children).flatMap(({ children }) => children)) {
    if (group.children.length === 0) continue;
    group.label += ` (${group.children.length})`;
    group.open = group.children.length <= (group.key.endsWith(".level") ? MOST_OPEN_LEVELS : MOST_OPEN);
  }
  return tree.roots;
}

const byName = new Intl.Collator("en", { numeric: true }).compare;

/**
 * @param {Site} one
 * @param {Site} other
 */
function inTreeOrder(one, other) {
  const [first, second] = [one, other].map((site) => [
    site.process,
    isOnHost(site) ? site.thread : site.kind === "memory" ? Number.MAX_VALUE : -1,
    KIND_ORDER.indexOf(site.kind),
    site.queue ?? 0,
  ]);
  return first.map((value, at) => value - second[at]).find((difference) => difference !== 0) ?? 0;
}

/** @param {Site} site */
function homeLabel({ kind, device, queue, thread }) {
  if (kind === "kernel") return `Queue ${queue}`;
  if (kind === "copy") return device === null ? "Copies" : "Copies to it";
  return kind === "memory" ? "Allocations" : `Thread ${thread}: ${kind}s`;
}
