/** @import { Lane } from "../data/lane.js" */
/** @import { Series } from "../data/series.js" */
/** @import { Trace } from "../data/trace.js" */

/**
 * @typedef {object} TreeNode
 * @property {string} key
 * @property {string} label
 * @property {TreeNode[]} children
 * @property {boolean} open whether it starts open
 * @property {Lane} [lane]
 * @property {Trace["pipes"][0]} [pipe]
 * @property {Series} [series]
 */

/** @typedef {TreeNode & {depth: number, top: number, height: number}} TreeRow */

const HEIGHTS = { group: 20, lane: 32, track: 36 };

/**
 * GPU, shader engines, CUs, SIMDs and wave slots. What has no traced waves starts closed.
 * @param {Trace} trace
 */
export function buildTree(trace) {
  /** @type {TreeNode} */
  const root = { key: "gpu", label: trace.dispatch.gpu, children: [], open: true };
  /** @type {(parent: TreeNode, key: string, label: string, open: boolean) => TreeNode} */
  const child = (parent, key, label, open) => {
    const path = parent === root ? key : `${parent.key}.${key}`;
    const present = parent.children.find((node) => node.key === path);
    if (present) return present;
    parent.children.push({ key: path, label, children: [], open });
    return parent.children[parent.children.length - 1];
  };
  /** @type {(se: number, open: boolean) => TreeNode} */
  const engine = (se, open) => child(root, `se${se}`, `Shader engine ${se}`, open);
  /** @type {(parent: TreeNode, cu: number, open: boolean) => TreeNode} */
  const unit = (parent, cu, open) => child(parent, `cu${cu}`, unitName(trace, cu), open);

  const lanes = [...trace.lanes.values()].map((lane) => ({ ...lane.waves[0], lane }));
  lanes.sort((a, b) => a.se - b.se || a.cu - b.cu || a.simd - b.simd || a.slot - b.slot);
  for (const { se, cu, simd, slot, lane } of lanes) {
    const group = child(unit(engine(se, true), cu, true), `simd${simd}`, `SIMD ${simd}`, true);
    group.pipe = trace.pipes.find((pipe) => pipe.se === se && pipe.cu === cu && pipe.simd === simd);
    child(group, `slot${slot}`, `Slot ${slot}`, false).lane = lane;
  }
  trace.tracks.forEach((series, index) => {
    const { se, cu, name } = series.entry;
    let parent = engine(se, lanes.length === 0);
    if (cu !== null) {
      const isTraced = lanes.some((lane) => lane.se === se && lane.cu === cu);
      parent = unit(
        isTraced ? parent : child(parent, "others", "CUs without instructions", false),
        cu,
        false,
      );
    }
    child(parent, `track${index}`, name, false).series = series;
  });
  return root;
}

/**
 * @param {Trace} trace
 * @param {number} cu on RDNA, the WGP with the shader array in bit 7
 */
function unitName(trace, cu) {
  return trace.dispatch.rdna ? `WGP ${cu & 127} of array ${cu >> 7}` : `CU ${cu}`;
}

/**
 * The rows that are not inside a closed group, top to bottom.
 * @param {TreeNode} root
 * @param {string[]} toggled
 */
export function layOut(root, toggled) {
  /** @type {TreeRow[]} */
  const rows = [];
  let top = 0;
  /** @type {(node: TreeNode, depth: number) => void} */
  const place = (node, depth) => {
    const height = node.lane ? HEIGHTS.lane : node.series ? HEIGHTS.track : HEIGHTS.group;
    const open = node.open !== toggled.includes(node.key);
    rows.push({ ...node, open, depth, top, height });
    top += height;
    if (open) for (const child of node.children) place(child, depth + 1);
  };
  place(root, 0);
  return { rows, height: top };
}

/**
 * The keys of the groups around a lane.
 * @param {TreeNode} node
 * @param {Lane} lane
 * @returns {string[] | null}
 */
export function groupsAround(node, lane) {
  if (node.lane === lane) return [];
  for (const child of node.children) {
    const inner = groupsAround(child, lane);
    if (inner) return [node.key, ...inner];
  }
  return null;
}
