import * as Plot from "@observablehq/plot";
import type { FactoryDocument, TaskRow } from "../../documents.ts";
import { Chart } from "../charts/chart.tsx";
import { Figure } from "../charts/figure.tsx";
import { namedRows } from "../charts/marks.ts";
import { COLOURS } from "../charts/palette.ts";
import { whole } from "../parts/format.ts";

type Funnel = FactoryDocument["funnel"];

const MOST_BARS = 6;
const BAR_HEIGHT = 28;

interface Bar {
  name: string;
  count: number;
  colour: string;
}

export function FunnelFigure({ funnel }: { funnel: Funnel }) {
  return (
    <Figure title="Funnel" note="A repaired proposal also counts under its verdict.">
      <Chart label="The number of datasets, proposals, repairs and verdicts" data={funnel} draw={drawFunnel} />
    </Figure>
  );
}

export function VarietyFigure({ tasks }: { tasks: TaskRow[] }) {
  return (
    <Figure title="Verified tasks by modality">
      <Chart label="The number of verified tasks of each modality" data={tasks} draw={drawVariety} />
    </Figure>
  );
}

export function ReasonsFigure({ reasons }: { reasons: Funnel["reasons"] }) {
  return (
    <Figure title="Reasons for rejection" note="By first defect, with datasets that gave no proposal.">
      <Chart label="The number of rejections for each reason" data={reasons} draw={drawReasons} />
    </Figure>
  );
}

function drawFunnel(funnel: Funnel, width: number): Plot.PlotOptions {
  const bars = [
    { name: "Datasets", count: funnel.datasets, colour: COLOURS.line },
    { name: "Proposed", count: funnel.proposed, colour: COLOURS.neutral },
    { name: "Repaired", count: funnel.repaired, colour: COLOURS.amber },
    { name: "Rejected", count: funnel.rejected, colour: COLOURS.bad },
    ...(funnel.pending > 0 ? [{ name: "Pending", count: funnel.pending, colour: COLOURS.line }] : []),
    { name: "Verified", count: funnel.verified, colour: COLOURS.accent },
  ];
  return drawBars(bars, width);
}

function drawVariety(tasks: TaskRow[], width: number): Plot.PlotOptions {
  const verified = tasks.filter(({ verdict }) => verdict === "verified");
  const groups = [...Map.groupBy(verified, ({ modality }) => modality ?? "not stated")];
  return drawBars(
    largest(groups.map(([name, { length }]) => ({ name, count: length, colour: COLOURS.accent }))),
    width,
  );
}

function drawReasons(reasons: Funnel["reasons"], width: number): Plot.PlotOptions {
  const bars = Object.entries(reasons).map(([name, count]) => ({ name, count, colour: COLOURS.bad }));
  return drawBars(largest(bars), width);
}

/** Largest first, with a long tail summed into one. */
function largest(bars: Bar[]): Bar[] {
  const sorted = bars.toSorted((a, b) => b.count - a.count);
  if (sorted.length <= MOST_BARS) return sorted;
  const tail = sorted.splice(MOST_BARS - 1);
  const count = tail.reduce((sum, bar) => sum + bar.count, 0);
  return [...sorted, { name: `${tail.length} others`, count, colour: COLOURS.line }];
}

function drawBars(bars: Bar[], width: number): Plot.PlotOptions {
  const names = bars.map(({ name }) => name);
  return {
    ...namedRows(names, width),
    height: bars.length * BAR_HEIGHT,
    marginTop: 0,
    marginBottom: 0,
    marginRight: 48,
    x: { axis: null, domain: [0, Math.max(1, ...bars.map(({ count }) => count))] },
    marks: [
      Plot.barX(bars, { x: "count", y: "name", fill: "colour", insetTop: 4, insetBottom: 4, rx: 2 }),
      Plot.text(bars, { x: "count", y: "name", text: ({ count }) => whole(count), textAnchor: "start", dx: 6 }),
    ],
  };
}
