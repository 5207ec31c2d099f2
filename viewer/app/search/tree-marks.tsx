import { memo } from "react";
import { COLOURS, inkOnRamp, RAMP, shade } from "../charts/palette.ts";
import { score, words } from "../parts/format.ts";
import type { PlacedNode, Tree } from "./tree.ts";

const ROW_HEIGHT = 24;
const MOST_LEVEL_WIDTH = 120;
const MARGIN = 18;
/** With more children than this, curved edges would merge into a solid block, so they share one trunk instead. */
const MOST_CURVES = 16;

/** Where nodes are drawn, in whole pixels. */
export interface Geometry {
  width: number;
  height: number;
  radius: number;
  labelled: boolean;
  x(placed: PlacedNode): number;
  y(placed: PlacedNode): number;
}

/** Fills the frame and, unless `squeeze` is set, outgrows it to keep nodes readable. */
export function geometryOf(tree: Tree, frame: { width: number; height: number }, squeeze: boolean): Geometry {
  const [steps, rows] = [Math.max(1, tree.levels.length - 1), Math.max(1, tree.lastRow)];
  const across = Math.min(MOST_LEVEL_WIDTH, (frame.width - 2 * MARGIN) / steps);
  const down = Math.min(2 * ROW_HEIGHT, (frame.height - 2 * MARGIN) / rows);
  const levelWidth = squeeze ? across : Math.max(2 * ROW_HEIGHT, across);
  const rowHeight = squeeze ? down : Math.max(ROW_HEIGHT, down);
  const labelled = Math.min(levelWidth, rowHeight) >= ROW_HEIGHT;
  const spread = (tree.levels.length - 1) * levelWidth;
  const width = Math.max(frame.width, Math.round(spread + 2 * MARGIN));
  return {
    width,
    height: Math.round(tree.lastRow * rowHeight + 2 * MARGIN),
    radius: labelled ? 10 : Math.max(2.5, 0.4 * Math.min(levelWidth, rowHeight, ROW_HEIGHT)),
    labelled,
    x: ({ depth }) => Math.round((width - spread) / 2 + depth * levelWidth),
    y: ({ row }) => Math.round(MARGIN + row * rowHeight),
  };
}

export function describe({ node }: PlacedNode): string {
  return `Node ${node.index}, ${node.stage ?? node.operator}, ${node.score === null ? words(node.outcome) : score(node.score)}`;
}

/**
 * The parts of the drawing that stay the same when another node is selected. Marks of one kind share a path, so a large
 * tree is a few elements.
 */
export const TreeMarks = memo(({ tree, geometry }: { tree: Tree; geometry: Geometry }) => {
  const { x, y, radius, labelled } = geometry;
  const all = [...tree.byIndex.values()];
  const at = (placed: PlacedNode) => `${x(placed)} ${y(placed)}`;
  const edge = (from: PlacedNode | undefined, to: PlacedNode) => {
    if (!from) return "";
    const middle = (x(from) + x(to)) / 2;
    if (from.children.length > MOST_CURVES) return `M${at(from)}H${middle}V${y(to)}H${x(to)}`;
    return `M${at(from)}C${middle} ${y(from)} ${middle} ${y(to)} ${at(to)}`;
  };
  const edges = (nodes: PlacedNode[]) => pathOf(nodes.map((placed) => edge(placed.parent, placed)));
  const merges = all.flatMap((to) => to.node.otherParents?.map((index) => edge(tree.byIndex.get(index), to)) ?? []);
  const disc = `m${-radius} 0a${radius} ${radius} 0 1 0 ${2 * radius} 0a${radius} ${radius} 0 1 0 ${-2 * radius} 0`;
  const half = 0.8 * radius;
  const box = `m${-half} ${-half}h${2 * half}v${2 * half}h${-2 * half}z`;
  const byColour = Map.groupBy(all, ({ relativeRank }) =>
    relativeRank === undefined ? "" : shade(RAMP, relativeRank),
  );
  const stamps = (colour: string, shape: string) =>
    pathOf(byColour.get(colour)?.map((placed) => `M${at(placed)}${shape}`) ?? []);

  return (
    <g fill="none">
      <path d={edges(all)} stroke={COLOURS.line} />
      <path d={pathOf(merges)} stroke={COLOURS.line} strokeDasharray="3 3" />
      <path d={edges([...tree.pathToBest])} stroke={COLOURS.accent} strokeWidth={2} />
      <path d={stamps("", box)} fill={COLOURS.surface} stroke={COLOURS.bad} strokeWidth={radius > 4 ? 1.3 : 0.6} />
      {RAMP.map((colour) => (
        <path key={colour} d={stamps(colour, disc)} fill={colour} stroke={COLOURS.neutral} strokeWidth={radius / 16} />
      ))}
      {labelled && (
        <g fontSize={all.length > 1000 ? 7.5 : 10} fontWeight={500} textAnchor="middle">
          {all.map((placed) => (
            <text
              key={placed.node.index}
              x={x(placed)}
              y={y(placed)}
              dy="0.35em"
              fill={inkOnRamp(placed.relativeRank ?? 0)}
            >
              {placed.node.index}
            </text>
          ))}
        </g>
      )}
    </g>
  );
});

/** In a squeezed tree many marks fall on the same pixels, and are drawn once. */
function pathOf(pieces: string[]): string {
  return [...new Set(pieces)].join("");
}
