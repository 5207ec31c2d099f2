import {
  type KeyboardEvent,
  type MouseEvent,
  useEffectEvent,
  useId,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { Figure } from "../charts/figure.tsx";
import type { LegendEntry } from "../charts/legend.tsx";
import { COLOURS, RAMP } from "../charts/palette.ts";
import { useWidth } from "../charts/width.ts";
import { score } from "../parts/format.ts";
import { useRoute } from "../shell/route.tsx";
import { nodeAfterKey, type PlacedNode, type Tree } from "./tree.ts";
import { describe, type Geometry, geometryOf, TreeMarks } from "./tree-marks.tsx";

const MOST_HEIGHT = 460;
/** How far from a node a click still finds it, in pixels. */
const CLICK_RADIUS = 24;

export function TreeFigure({ tree, selected }: { tree: Tree; selected: PlacedNode }) {
  const { setting, linkWith, adjust } = useRoute();
  const frame = useRef<HTMLDivElement>(null);
  const width = useWidth(frame);
  const zoomed = setting("zoom") === "in";
  const geometry = useMemo(() => geometryOf(tree, { width, height: MOST_HEIGHT }, !zoomed), [tree, width, zoomed]);
  const [hovered, setHovered] = useState<PlacedNode>();
  const selection = useId();
  const siblings = selected.parent?.children ?? tree.levels[0] ?? [];

  // An effect event, so that the tree's growth in a live run does not scroll the view away from the reader.
  const reveal = useEffectEvent(() => frame.current && bringIntoView(frame.current, geometry, selected));
  useLayoutEffect(() => void reveal(), [selected.node.index, zoomed, width]);

  const onKeyDown = (event: KeyboardEvent) => {
    const next = event.altKey || event.metaKey ? undefined : nodeAfterKey(tree, selected, event.key);
    if (!next) return;
    event.preventDefault();
    adjust({ node: next.node.index });
  };
  const onClick = (event: MouseEvent) => {
    const clicked = nearest(tree, geometry, event);
    if (clicked) location.hash = linkWith({ node: clicked.node.index });
  };

  return (
    <Figure
      title="Tree"
      legend={legendOf(tree)}
      actions={
        (zoomed || !geometry.labelled) && (
          <button type="button" className="quiet" onClick={() => adjust({ zoom: zoomed ? null : "in" })}>
            {zoomed ? "Fit to frame" : "Zoom in"}
          </button>
        )
      }
      note="Coloured by rank. Arrow keys walk the tree, and End goes to the best."
    >
      <div
        ref={frame}
        className={zoomed ? "tree zoomed" : "tree"}
        style={{ maxHeight: MOST_HEIGHT }}
        role="tree"
        aria-label="Search tree"
        aria-activedescendant={`${selection}-${selected.node.index}`}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onClick={onClick}
        onPointerMove={(event) => setHovered(nearest(tree, geometry, event))}
        onPointerLeave={() => setHovered(undefined)}
        title={hovered && describe(hovered)}
      >
        <svg className="drawing" width={geometry.width} height={geometry.height} aria-hidden="true">
          {width > 0 && <TreeMarks tree={tree} geometry={geometry} />}
          {hovered && <Ring placed={hovered} geometry={geometry} colour={COLOURS.line} />}
          <Ring placed={selected} geometry={geometry} colour={COLOURS.ink} />
        </svg>
        <div
          id={`${selection}-${selected.node.index}`}
          className="visually-hidden"
          role="treeitem"
          tabIndex={-1}
          aria-selected
          aria-level={selected.depth + 1}
          aria-posinset={siblings.indexOf(selected) + 1}
          aria-setsize={siblings.length}
          aria-expanded={selected.children.length > 0 || undefined}
        >
          {describe(selected)}
        </div>
      </div>
    </Figure>
  );
}

function legendOf({ ranked, best, byIndex }: Tree): (LegendEntry | false)[] {
  const [top, bottom] = [score(ranked[0]?.score), score(ranked.at(-1)?.score)];
  const merged = byIndex.values().some(({ node }) => node.otherParents?.length);
  return [
    ranked.length > 0 && { steps: RAMP, from: best ? `Worst ${bottom}` : bottom, to: best ? `best ${top}` : top },
    ranked.length < byIndex.size && { glyph: "box", colour: COLOURS.bad, label: "No score" },
    best?.parent !== undefined && { glyph: "line", colour: COLOURS.accent, label: "Line to the best" },
    merged && { glyph: "dashes", colour: COLOURS.neutral, label: "Also drew on" },
  ];
}

function Ring({ placed, geometry, colour }: { placed: PlacedNode; geometry: Geometry; colour: string }) {
  const { x, y, radius } = geometry;
  return <circle cx={x(placed)} cy={y(placed)} r={radius + 3.5} fill="none" stroke={colour} strokeWidth={1.8} />;
}

function nearest(tree: Tree, { x, y }: Geometry, event: MouseEvent): PlacedNode | undefined {
  const { left = 0, top = 0 } = event.currentTarget.firstElementChild?.getBoundingClientRect() ?? {};
  let found: PlacedNode | undefined;
  let least = CLICK_RADIUS;
  for (const placed of tree.byIndex.values()) {
    const distance = Math.hypot(left + x(placed) - event.clientX, top + y(placed) - event.clientY);
    if (distance < least) [found, least] = [placed, distance];
  }
  return found;
}

/** Scrolls the frame alone, and only if the node is out of sight. */
function bringIntoView(frame: HTMLElement, { x, y }: Geometry, placed: PlacedNode): void {
  const offset = (wanted: number, now: number, size: number) =>
    wanted < now + CLICK_RADIUS || wanted > now + size - CLICK_RADIUS ? wanted - size / 2 : now;
  frame.scrollTo(
    offset(x(placed), frame.scrollLeft, frame.clientWidth),
    offset(y(placed), frame.scrollTop, frame.clientHeight),
  );
}
