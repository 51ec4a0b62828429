// The tree of tracks, as the user has arranged it.

/** @import { Session, State } from "../ui/session.js" */
/** @import { TreeNode, TreeRow } from "./track.js" */

const GROUP_HEIGHT = 20;
const [LOWEST, HIGHEST] = [20, 600];

/** The parts of the state that arrange the tree. */
export const ARRANGING = /** @type {const} */ (["toggled", "hidden", "moved", "heights"]);

/** Grows a tree from the top. */
export class TreeBuilder {
  /** @type {TreeNode[]} */
  roots = [];
  /** @type {Map<string, TreeNode>} */
  #nodes = new Map();

  /**
   * The node with that key, which is added unless it is there.
   * @param {TreeNode | null} parent
   * @param {string} key
   * @param {string} label
   */
  node(parent, key, label, open = true) {
    let node = this.#nodes.get(key);
    if (!node) {
      this.#nodes.set(key, (node = { key, label, children: [], open }));
      (parent?.children ?? this.roots).push(node);
    }
    return node;
  }
}

/**
 * @param {string[]} entries each a key, `~` and a number
 * @returns {[string, number][]}
 */
function numbered(entries) {
  const pairs = entries.map((entry) => entry.split("~"));
  return pairs.flatMap(([key, number]) => (Number(number) >= 0 ? [[key, Number(number)]] : []));
}

/**
 * @param {TreeNode[]} nodes
 * @param {[string, number][]} moves each a key and its new position, oldest first
 */
function reordered(nodes, moves) {
  const order = [...nodes];
  for (const [key, position] of moves) {
    const at = order.findIndex((node) => node.key === key);
    if (at >= 0) order.splice(position, 0, ...order.splice(at, 1));
  }
  return order;
}

/**
 * The rows that are neither hidden nor inside a closed group, top to bottom.
 * @param {TreeNode[]} roots
 * @param {Pick<State, (typeof ARRANGING)[number]>} state
 */
export function layOut(roots, { toggled, hidden, moved, heights }) {
  /** @type {TreeRow[]} */
  const rows = [];
  const [moves, chosenHeights] = [numbered(moved), new Map(numbered(heights))];
  let top = 0;
  /** @type {(nodes: TreeNode[], depth: number) => void} */
  const place = (nodes, depth) => {
    const siblings = reordered(nodes, moves);
    for (const node of siblings.filter(({ key }) => !hidden.includes(key))) {
      const height = allowed(chosenHeights.get(node.key) ?? node.track?.height ?? GROUP_HEIGHT);
      const open = node.open !== toggled.includes(node.key);
      rows.push({ ...node, open, depth, top, height, siblings });
      top += height;
      if (open) place(node.children, depth + 1);
    }
  };
  place(roots, 0);
  return { rows, height: top };
}

/** @param {number} height */
const allowed = (height) => Math.round(Math.max(LOWEST, Math.min(HIGHEST, height)));

/**
 * The nodes from a root down to the first track that holds an event.
 * @param {TreeNode[]} nodes
 * @param {number} event
 * @returns {TreeNode[]}
 */
function pathTo(nodes, event) {
  for (const node of nodes) {
    const below = pathTo(node.children, event);
    if (below.length > 0 || node.track?.events?.holds(event)) return [node, ...below];
  }
  return [];
}

/**
 * Opens the groups around an event's track, and shows it if it was hidden.
 * @param {Session} session
 * @param {TreeNode[]} roots
 * @param {number} event
 */
export function uncover(session, roots, event) {
  const path = pathTo(roots, event);
  const isElsewhere = (/** @type {string} */ key) => !path.some((node) => node.key === key);
  const closed = path.slice(0, -1).filter(({ open }) => !open);
  session.set({
    toggled: [...session.state.toggled.filter(isElsewhere), ...closed.map(({ key }) => key)],
    hidden: session.state.hidden.filter(isElsewhere),
  });
}

/**
 * @param {Session} session
 * @param {"toggled" | "hidden"} list
 * @param {TreeRow} row
 */
export function toggle(session, list, { key }) {
  const keys = session.state[list];
  session.set({ [list]: keys.includes(key) ? keys.filter((other) => other !== key) : [...keys, key] });
}

/**
 * @param {Session} session
 * @param {TreeRow} row
 * @param {TreeRow} sibling whose place it takes
 */
export function move(session, row, sibling) {
  const position = row.siblings.findIndex(({ key }) => key === sibling.key);
  const { moved } = session.state;
  const earlier = moved.at(-1)?.startsWith(`${row.key}~`) ? moved.slice(0, -1) : moved;
  session.set({ moved: [...earlier, `${row.key}~${position}`] });
}

/**
 * @param {Session} session
 * @param {TreeRow} row
 * @param {number} height
 */
export function resize(session, { key }, height) {
  const others = session.state.heights.filter((entry) => !entry.startsWith(`${key}~`));
  session.set({ heights: [...others, `${key}~${allowed(height)}`] });
}
