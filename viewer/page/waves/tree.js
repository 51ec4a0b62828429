import { busyTrack } from "../timeline/busy-track.js";
import { seriesTrack } from "../timeline/series-track.js";
import { TreeBuilder } from "../timeline/tree.js";
import { laneTrack } from "./lane-track.js";
import { LanePainter } from "./paint-lane.js";

/** @import { TreeNode } from "../timeline/track.js" */
/** @import { WaveSession } from "./describe.js" */

const PIPE = {
  colour: "matrix",
  name: "matrix pipe",
  title: (/** @type {string} */ state) => `Matrix pipe ${state} (modelled)`,
};

/**
 * GPU, shader engines, CUs, SIMDs and wave slots. What has no traced waves starts closed.
 * @param {WaveSession} session
 */
export function waveTree(session) {
  const { trace, clock } = session;
  const [tree, painter] = [new TreeBuilder(), new LanePainter(trace)];
  if (trace.lanes.size + trace.tracks.length === 0) return [];
  const root = tree.node(null, "gpu", trace.dispatch.gpu);
  /** @type {(parent: TreeNode, key: string, label: string, open?: boolean) => TreeNode} */
  const child = (parent, key, label, open) => tree.node(parent, `${parent.key}.${key}`, label, open);
  /** @type {(se: number, open: boolean) => TreeNode} */
  const engine = (se, open) => tree.node(root, `se${se}`, `Shader engine ${se}`, open);
  /**
   * On RDNA, `cu` is the WGP with the shader array in bit 7.
   * @type {(parent: TreeNode, cu: number, open: boolean) => TreeNode}
   */
  const unit = (parent, cu, open) =>
    child(parent, `cu${cu}`, trace.dispatch.rdna ? `WGP ${cu & 127} of array ${cu >> 7}` : `CU ${cu}`, open);

  const lanes = [...trace.lanes.values()].map((lane) => ({ ...lane.waves[0], lane }));
  lanes.sort((a, b) => a.se - b.se || a.cu - b.cu || a.simd - b.simd || a.slot - b.slot);
  for (const { se, cu, simd, slot, lane } of lanes) {
    const group = child(unit(engine(se, true), cu, true), `simd${simd}`, `SIMD ${simd}`);
    const pipe = trace.pipes.find((pipe) => pipe.se === se && pipe.cu === cu && pipe.simd === simd);
    group.track = pipe && busyTrack(pipe, PIPE, clock);
    child(group, `slot${slot}`, `Slot ${slot}`).track = laneTrack(session, painter, lane);
  }
  trace.tracks.forEach(({ se, cu, name, series }, index) => {
    let parent = engine(se, lanes.length === 0);
    if (cu !== null) {
      const isTraced = lanes.some((lane) => lane.se === se && lane.cu === cu);
      parent = unit(
        isTraced ? parent : child(parent, "others", "CUs without instructions", false),
        cu,
        false,
      );
    }
    child(parent, `track${index}`, name).track = seriesTrack(series, clock);
  });
  return tree.roots;
}
