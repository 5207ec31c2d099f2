import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { type Random, seededRandom } from "../../../runtime/random.ts";
import { requireKind } from "../../../task/kinds/index.ts";
import { requireMetric } from "../../../task/metrics/index.ts";
import { resolveScoring } from "../../../task/scoring.ts";

const PYTHON = process.env.HELDOUT_TEST_REFERENCE_PYTHON;

const times = <T>(count: number, make: (index: number) => T) => Array.from({ length: count }, (_, at) => make(at));
const below = (limit: number, random: Random) => Math.floor(random() * limit);

async function scoreOf(metric: string, kind: string, answers: string[], predictions: string[], weights?: number[]) {
  const scoring = await resolveScoring(
    { idColumn: "id", targets: ["y"], metric, kind, inputColumn: "x" },
    async () => answers,
  );
  const rows = (cells: string[]) => cells.map((cell) => [cell]);
  const scorer = requireMetric(metric).prepare({ scoring, answers: rows(answers), predictions: rows(predictions) });
  return scorer(Float64Array.from(weights ?? answers.map(() => 1)));
}

async function referenceScores(library: string, cases: object[]): Promise<number[][]> {
  const script = fileURLToPath(new URL("references.py", import.meta.url));
  return JSON.parse((await execa(PYTHON as string, [script, library], { input: JSON.stringify(cases) })).stdout);
}

const cellsOf = (rows: unknown[][]) => rows.map((row) => row.flat().join(" "));

describe.skipIf(!PYTHON)("against the references", () => {
  test("box_map is pycocotools' AP, with crowds, empty images and more than 100 boxes", async () => {
    const random = seededRandom("coco");
    // Small whole coordinates, so that overlaps tie and fall exactly on thresholds.
    const box = (confidence: number) => {
      const [left, top] = [below(8, random), below(8, random)];
      return [below(3, random), confidence, left, top, left + 6 + below(5, random), top + 6 + below(5, random)];
    };
    const cases = times(60, (round) => {
      const answers = times(1 + below(12, random), (image) =>
        image === 0 ? [box(1)] : times(below(7, random), () => box(+(random() > 0.15))),
      );
      const predictions = answers.map((boxes, image) => [
        ...boxes.map(([label = 0, , ...corners]) => [label, random(), ...corners.map((at) => at + below(2, random))]),
        ...times(round % 20 === 0 && image === 0 ? 400 : below(4, random), () => box(random())),
      ]);
      return { answers, predictions };
    });
    const ours = [];
    for (const { answers, predictions } of cases) {
      const score = (metric: string) => scoreOf(metric, "boxes", cellsOf(answers), cellsOf(predictions));
      ours.push([expect.closeTo(await score("box_map"), 10), expect.closeTo(await score("box_map_50"), 10)]);
    }
    expect(await referenceScores("coco", cases)).toEqual(ours);
  });

  test("span_f1 is seqeval's F1, on well-formed tags and others", async () => {
    const random = seededRandom("seqeval");
    const cases = times(200, (round) => {
      const prefixes = ["BI", "I", "BIES"][round % 3] as string;
      const tag = () =>
        random() < 0.3 ? "O" : `${prefixes[below(prefixes.length, random)]}-${random() < 0.6 ? "a" : "b-c"}`;
      const answers = [["B-a"], ...times(below(10, random), () => times(1 + below(9, random), tag))];
      return { answers, predictions: answers.map((tags) => tags.map((own) => (random() < 0.3 ? tag() : own))) };
    });
    const ours = [];
    for (const { answers, predictions } of cases)
      ours.push([expect.closeTo(await scoreOf("span_f1", "tags", cellsOf(answers), cellsOf(predictions)), 10)]);
    expect(await referenceScores("seqeval", cases)).toEqual(ours);
  });

  test("answer_jaccard is scikit-learn's Jaccard score of the words, for the nearest answer", async () => {
    const random = seededRandom("jaccard");
    const words = ["in", "In", "may", "May,", "1931", "Été", "été", "北京", "🙂"];
    const word = () => `${words[below(words.length, random)]}${[" ", "  ", "\t"][below(3, random)]}`;
    const text = (least: number) => times(least + below(5, random), word).join("");
    const cases = times(150, (round) => ({
      answers: round % 5 === 0 ? [""] : times(1 + below(3, random), () => text(1)),
      prediction: text(0),
    }));
    const ours = [];
    for (const { answers, prediction } of cases)
      ours.push([expect.closeTo(await scoreOf("answer_jaccard", "answers", [answers.join(" | ")], [prediction]), 12)]);
    expect(await referenceScores("sklearn", cases)).toEqual(ours);
  });
});

test.each<[string, string, string[], string[], number]>([
  // An overlap of 0.8 passes seven of the ten thresholds.
  ["box_map", "boxes", ["a 1 0 0 10 10"], ["a 0.5 0 0 10 8"], 0.7],
  ["box_map_50", "boxes", ["a 1 0 0 10 10", ""], ["a 0.5 0 0 10 8", "a 0.5 0 0 10 8"], 0.5],
  ["box_map", "boxes", ["a 1 0 0 9 9 a 0 20 0 90 90"], ["a 0.9 30 30 40 40 a 0.1 0 0 9 9"], 1],
  ["span_f1", "tags", ["O B-a I-a O B-b", "O"], ["O I-a I-a", "B-b"], 2 / 4],
  ["span_f1", "tags", ["DET NOUN NOUN VERB"], ["DET NOUN VERB VERB"], 3 / 4],
  ["span_f1", "spans", ["a 0 3 b 1 9", ""], ["a 0 3 a 0 3.0 a 1 9", ""], 2 / 4],
  ["answer_jaccard", "answers", ["May 1931 | 1931", "", ""], ["in may 1931", "", "no"], (2 / 3 + 1 + 0) / 3],
  ["answer_jaccard", "answers", ["1931"], ["May | 1931"], 0],
])("%s of the %s %j and %j", async (metric, kind, answers, predictions, expected) => {
  expect(await scoreOf(metric, kind, answers, predictions)).toBeCloseTo(expected, 12);
});

test("an image with over 100 objects of a class can still be answered perfectly", async () => {
  const cell = times(130, (at) => `a 1 ${10 * at} 0 ${10 * at + 9} 9`).join(" ");
  expect(await scoreOf("box_map", "boxes", [cell], [cell])).toBe(1);
});

test("an image that a resample draws twice counts as two", async () => {
  const [answers, predictions] = [
    ["a 1 0 0 9 9", "a 1 0 0 9 9", "b 1 0 0 5 5"],
    ["a 0.9 5 5 9 9", "a 0.4 0 0 9 8", ""],
  ];
  const drawn = (cells: string[]) => [0, 0, 1].map((row) => cells[row] as string);
  expect(await scoreOf("box_map", "boxes", answers, predictions, [2, 1, 0])).toBe(
    await scoreOf("box_map", "boxes", drawn(answers), drawn(predictions)),
  );
});

test.each([
  ["boxes", "a 1 0 0 9", "malformed-annotation"],
  ["boxes", "a 1 0 0 9 nan", "malformed-annotation"],
  ["boxes", "a 90 0 0 9 9", "malformed-annotation"],
  ["boxes", "a 1 5 5 2 2", "malformed-annotation"],
  ["boxes", "z 1 0 0 9 9", "unknown-class"],
  ["spans", "a 3 3", "malformed-annotation"],
  ["spans", "a 0.5 3", "malformed-annotation"],
  ["tags", "O B-z", "unknown-class"],
])("a cell of %s that holds %j is refused", (kind, cell, code) => {
  expect(requireKind(kind).cellReader(["a"])(cell)).toMatchObject({ code });
});

test("the viewer is given spans in UTF-16 units", () => {
  const span = { shape: "span", label: "a", start: 3, end: 8 };
  expect(requireKind("spans").shapes("a 2 7", "🙂 in it")).toEqual([span]);
  expect(requireKind("tags").shapes("O B-a I-a", "🙂 in it")).toEqual([span]);
});
