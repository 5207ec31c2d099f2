import * as Plot from "@observablehq/plot";
import { describeReward } from "../../../task/reward.ts";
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
  const { anchors, noise, ladder, direction, calibration } = task;
  const standing = calibration
    ? ` The task is ${calibration.difficulty}, with a headroom of ${calibration.headroom} standard errors over ${calibration.baseline}.`
    : "";
  return (
    <Figure
      title="Baseline ladder"
      legend={[
        { glyph: "dot", colour: COLOURS.accent, label: "Test" },
        { glyph: "ring", colour: COLOURS.neutral, label: "Validation" },
        noise !== null && { glyph: "line", colour: COLOURS.accent, label: "Noise: ± 1 standard error" },
      ]}
      note={anchors && direction && `${describeReward(anchors, direction, score)}${standing}`}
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
