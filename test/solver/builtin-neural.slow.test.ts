import { afterAll, describe, expect, test } from "vitest";
import { openExecutor } from "../../runtime/sandbox/executor.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import type { TaskBrief } from "../../solver/engineers/brief.ts";
import { neural } from "../../solver/engineers/builtin/search/families/neural.ts";
import { draftScore, exampleTask, glide, stripes } from "./builtin-media-tasks.ts";

const python = process.env.HELDOUT_TEST_TORCH_PYTHON;

const TABLE: TaskBrief = {
  ...{
    packages: { torch: "2.11.0" },
    cores: 1,
    media: [],
    mediaBytes: 0,
    sideTables: [],
    description: "",
    dataPreview: "",
  },
  ...{ trainRows: 20_000, testRows: 5000, featureColumns: 10, textCharacters: 0, folds: 1, scriptSeconds: 60 },
  scoring: {
    ...{ idColumn: "id", targets: ["y"], submissionColumns: ["y"] },
    ...{ metric: "rmse", direction: "lower", prediction: "number" },
  },
};
const IMAGES: TaskBrief = { ...TABLE, featureColumns: 1, media: [{ column: "picture", kind: "image" }] };

test("the nets are offered only where there is torch", () => {
  expect(neural.applies(TABLE)).toBe(true);
  expect(neural.applies({ ...TABLE, packages: { lightgbm: "4.7.0" } })).toBe(false);
});

test.each([TABLE, IMAGES, { ...TABLE, textCharacters: 80 }])("nets come early only with a GPU (%#)", (brief) => {
  const first = (each: TaskBrief) => Math.max(...neural.drafts(each).map(({ priority }) => priority));
  expect(first(brief)).toBeLessThan(50);
  expect(first({ ...brief, gpu: { name: "card", memoryMb: 8000 } })).toBeGreaterThanOrEqual(70);
});

describe.skipIf(!python)(
  python ? "training" : "training (set HELDOUT_TEST_TORCH_PYTHON to a Python with torch)",
  () => {
    let executor: Executor | undefined;
    afterAll(() => executor?.close());

    function score(task: string, changes = {}): Promise<number> {
      executor ??= openExecutor({ python });
      return draftScore(neural, task, executor, { draft: 0, changes });
    }

    test("a table's net learns a product of a number and a category, and from gaps, the same way each time", async () => {
      const task = await exampleTask({ metric: "r2" }, (row, random) => {
        const [x, sign] = [2 * random() - 1, row % 2 ? 1 : -1];
        return {
          x,
          side: sign > 0 ? "up" : "down",
          gap: row % 3 ? random() : "",
          y: 1e6 + x * sign + (row % 3 ? 0 : 1),
        };
      });
      const first = await score(task, { epochs: 60, rate: 0.01 });
      expect(first).toBeGreaterThan(0.9);
      expect(await score(task, { epochs: 60, rate: 0.01 })).toBe(first);
    });

    test("a text's net learns sets of labels", async () => {
      const task = await exampleTask({ metric: "f1_micro" }, (row) => ({
        note: `order ${row} came ${row % 2 ? "late" : "promptly"} and was ${row % 3 ? "fine" : "broken"}`,
        y: `${row % 2 ? "slow" : "quick"}${row % 3 ? "" : " faulty"}`,
      }));
      expect(await score(task, { epochs: 20 })).toBe(1);
    });

    test("one net learns from a picture, a clip and a column together", async () => {
      const media = [...IMAGES.media, { column: "clip", kind: "audio" } as const];
      const task = await exampleTask({ metric: "accuracy", media }, (row, random) => {
        const [upright, rising, shade] = [row % 2 === 0, row % 4 < 2, row % 8 < 4 ? "dark" : "light"];
        return {
          picture: row === 0 ? Buffer.from("not a picture") : stripes(upright, row % 3, random),
          clip: rising ? glide(500, 1500, random) : glide(1500, 500, random),
          shade,
          y: `kind ${row % 8}`,
        };
      });
      // Any two of the three give a half.
      expect(await score(task, { channels: 4, side: 16, epochs: 15, rate: 0.01, augment: 0.5 })).toBeGreaterThan(0.85);
    });
  },
);
