import * as Plot from "@observablehq/plot";
import { COLOURS } from "./palette.ts";

export const FONT_SIZE = 12;
const NAME_SIZE = 11;
const LINE_HEIGHT = 13;

/** The margin below a chart with a labelled horizontal axis. */
export const AXIS_HEIGHT = 44;

/** An axis with a centred label and faint grid lines. */
export function axis(label: string, options: Plot.ScaleOptions = {}): Plot.ScaleOptions {
  return { label, labelAnchor: "center", labelArrow: "none", grid: true, tickSize: 0, tickPadding: 7, ...options };
}

/** Measures text in pixels, before it is drawn. */
function textMeasurer(fontSize: number): (text: string) => number {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  if (context) context.font = `${fontSize}px ${getComputedStyle(document.body).fontFamily}`;
  return (text) => context?.measureText(text).width ?? 0;
}

/** The margin that names need beside a chart, up to `most` pixels, and a function that shortens longer names. */
export function labelMargin(names: readonly string[], most: number) {
  const widthOf = textMeasurer(FONT_SIZE);
  // Cut from the middle, since models' names tend to differ at their ends.
  const shorten = (name: string) => {
    if (widthOf(name) <= most) return name;
    const half = Math.max(2, Math.floor((name.length * most) / widthOf(name) / 2));
    return `${name.slice(0, half - 1)}…${name.slice(-half)}`;
  };
  return { margin: Math.max(0, ...names.map(shorten).map(widthOf)) + 14, shorten };
}

/** The vertical axis of a chart with one named row for each thing. */
export function namedRows(names: readonly string[], width: number) {
  const { margin, shorten } = labelMargin(names, width * 0.36);
  const y: Plot.ScaleOptions = { domain: names, label: null, tickSize: 0, tickPadding: 10, tickFormat: shorten };
  return { marginLeft: margin, y };
}

export interface NamedPoint {
  name: string;
  x: number;
  y: number;
}

interface Box {
  left: number;
  right: number;
  middle: number;
}

/** Names each point where there is room beside it, earlier points first. The rest are named only in their tooltips. */
export function pointNames(points: readonly NamedPoint[]): Plot.Markish {
  const widthOf = textMeasurer(NAME_SIZE);
  return Plot.text(points, {
    x: "x",
    y: "y",
    text: "name",
    textAnchor: "start",
    fontSize: NAME_SIZE,
    stroke: COLOURS.surface,
    strokeWidth: 4,
    fill: COLOURS.ink,
    render(index, scales, values, dimensions, context, next) {
      const [xs, ys] = [Array.from<number>(values.x ?? []), Array.from<number>(values.y ?? [])];
      const taken = xs.map((x, at): Box => ({ left: x - 5, right: x + 5, middle: ys[at] ?? 0 }));
      const isFree = (box: Box) =>
        box.left >= dimensions.marginLeft &&
        box.right <= dimensions.width &&
        !taken.some((other) => overlap(box, other));
      const named = index.filter((at) => {
        const box = labelBoxes(xs[at] ?? 0, ys[at] ?? 0, widthOf(points[at]?.name ?? "")).find(isFree);
        if (!box) return false;
        taken.push(box);
        [xs[at], ys[at]] = [box.left, box.middle];
        return true;
      });
      return next?.(named, scales, Object.assign({}, values, { x: xs, y: ys }), dimensions, context) ?? null;
    },
  });
}

function labelBoxes(x: number, y: number, length: number): Box[] {
  return [0, -LINE_HEIGHT, LINE_HEIGHT].flatMap((rise) =>
    [x + 9, x - 9 - length].map((left) => ({ left, right: left + length, middle: y + rise })),
  );
}

function overlap(a: Box, b: Box): boolean {
  return a.left < b.right && b.left < a.right && Math.abs(a.middle - b.middle) < LINE_HEIGHT - 1;
}
