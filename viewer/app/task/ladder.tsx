import * as Plot from "@observablehq/plot";
import type { TaskDocument } from "../../documents.ts";
import { Chart } from "../charts/chart.tsx";
import { Figure } from "../charts/figure.tsx";
import { AXIS_HEIGHT, axis, namedRows } from "../charts/marks.ts";
import { COLOURS } from "../charts/palette.ts";
import { metricLabel, score } from "../parts/format.ts";
import { Table } from "../parts/table.tsx";

const RUNG_HEIGHT = 40;
/** A rung's two scores are often equal, so they are drawn this many pixels above and below its line. */
const LANE_OFFSET = 6;

export function LadderFigure({ task }: { task: TaskDocument }) {
  const { noise, ladder } = task;
  return (
    <Figure
      title="Baseline ladder"
      legend={[
        { glyph: "dot", colour: COLOURS.accent, label: "Test" },
        { glyph: "ring", colour: COLOURS.neutral, label: "Validation" },
        noise !== null && { glyph: "line", colour: COLOURS.accent, label: "Noise: ± 1 standard error" },
      ]}
      note={rewardNote(task)}
    >
      <Chart label="Each baseline's validation and test score" data={task} draw={drawLadder} />
      <Table
        label="Baseline scores"
        rows={ladder}
        columns={[
          { title: "Baseline", cell: ({ name }) => name },
          { title: "Validation", kind: "number", cell: ({ validation }) => score(validation) },
          { title: "Test", kind: "number", cell: ({ test }) => score(test) },
        ]}
      />
    </Figure>
  );
}

function rewardNote({ anchors, calibration }: TaskDocument): string | null {
  if (!anchors) return null;
  const { blind, baseline, points } = anchors;
  const between = (points?.slice(1, -1) ?? [{ score: baseline, reward: 0.5 }])
    .map((point) => `, ${Number(point.reward.toFixed(2))} for ${score(point.score)}`)
    .join("");
  const reward = `The reward is 0 for a test score of ${score(blind)}${between} and 1 for a perfect one.`;
  if (!calibration) return reward;
  const { difficulty, headroom } = calibration;
  return `${reward} The task is ${difficulty}: its headroom over ${calibration.baseline} is ${headroom} standard errors.`;
}

function drawLadder(task: TaskDocument, width: number): Plot.PlotOptions {
  const { ladder, noise, provedBy } = task;
  const names = ladder.map(({ name }) => name);
  // Noise is measured for one rung, and is not claimed for the others.
  const errors = ladder.flatMap(({ name, test }) =>
    name === provedBy && test !== null && noise !== null ? { name, low: test - noise, high: test + noise } : [],
  );
  return {
    ...namedRows(names, width),
    height: ladder.length * RUNG_HEIGHT + AXIS_HEIGHT,
    marginTop: 0,
    marginBottom: AXIS_HEIGHT,
    x: axis(metricLabel(task), { nice: true, inset: 10, ticks: width / 110 }),
    marks: [
      Plot.ruleY(errors, {
        y: "name",
        x1: "low",
        x2: "high",
        stroke: COLOURS.accent,
        strokeWidth: 1.5,
        dy: -LANE_OFFSET,
      }),
      Plot.dot(ladder, { x: "test", y: "name", r: 4.5, fill: COLOURS.accent, dy: -LANE_OFFSET }),
      Plot.dot(ladder, { x: "validation", y: "name", r: 4, stroke: COLOURS.neutral, dy: LANE_OFFSET }),
    ],
  };
}
