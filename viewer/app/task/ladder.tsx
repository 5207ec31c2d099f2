import * as Plot from "@observablehq/plot";
import type { TaskDocument } from "../../documents/task.ts";
import { Chart } from "../charts/chart.tsx";
import { Figure } from "../charts/figure.tsx";
import { AXIS_HEIGHT, axis, namedRows } from "../charts/marks.ts";
import { COLOURS } from "../charts/palette.ts";
import { decimal, metricLabel, score } from "../parts/format.ts";
import { Table } from "../parts/table.tsx";
import { noiseBand } from "./reward.tsx";

const RUNG_HEIGHT = 32;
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
      note={ladderNote(task)}
    >
      <Chart label="Each baseline's validation and test score" data={task} draw={drawLadder} />
      <Table
        label="Baseline scores"
        rows={ladder}
        columns={[
          { title: "Baseline", kind: "name", cell: ({ name }) => name },
          { title: "Validation", kind: "number", cell: ({ validation }) => score(validation) },
          { title: "Test", kind: "number", cell: ({ test }) => score(test) },
          task.rewardCurve.length > 0 && { title: "Reward", kind: "number", cell: ({ reward }) => decimal(reward) },
        ]}
      />
    </Figure>
  );
}

function ladderNote({ noise, calibration }: TaskDocument): string {
  const { best, baseline, headroom } = calibration ?? {};
  const sentences = [
    noise !== null && `A test score's standard error is ${score(noise)}.`,
    typeof headroom === "number" &&
      (best === baseline
        ? `Nothing known beats ${baseline} on the test set, so there is no headroom.`
        : `The headroom is how far ${best} is ahead of ${baseline}: ${decimal(headroom)} standard errors, on the validation or the test rows, whichever is less.`),
  ];
  return sentences.filter(Boolean).join(" ");
}

function drawLadder(task: TaskDocument, width: number): Plot.PlotOptions {
  const { ladder } = task;
  const names = ladder.map(({ name }) => name);
  return {
    ...namedRows(names, width, RUNG_HEIGHT),
    marginTop: 0,
    marginBottom: AXIS_HEIGHT,
    x: axis(metricLabel(task), { nice: true, inset: 10, ticks: width / 110 }),
    marks: [
      Plot.ruleY(noiseBand(task), {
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
