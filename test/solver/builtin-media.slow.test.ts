import { expect, test } from "vitest";
import { media } from "../../solver/engineers/builtin/search/families/media.ts";
import { sharedExecutor } from "../support/executor.ts";
import { draftScore, exampleTask, glide, stripes } from "./builtin-media-tasks.ts";

const PICTURE = { column: "picture", kind: "image" } as const;
const CLIP = { column: "clip", kind: "audio" } as const;
const UNREADABLE = [Buffer.from("neither a picture nor a sound"), Buffer.alloc(0), ""];

test.each([0, 1, 2])("draft %i gives sure probabilities for colour pictures of mixed sizes", async (draft) => {
  const task = await exampleTask({ metric: "log_loss", media: [PICTURE] }, (row, random) => ({
    picture: stripes(row % 2 === 0, row % 3, random),
    y: `kind ${row % 6}`,
  }));
  // Knowing only the colour would give log 2.
  expect(await draftScore(media, task, sharedExecutor(), { draft })).toBeLessThan(0.1);
});

test.each([
  ["with soundfile", ""],
  ["without soundfile", "import sys; sys.modules['soundfile'] = None"],
])("rising and falling tones are told apart at any rate and onset, %s", async (_, before) => {
  const task = await exampleTask({ metric: "accuracy", media: [CLIP] }, (row, random) => ({
    clip: UNREADABLE[row] ?? (row % 2 ? glide(500, 1500, random) : glide(1500, 500, random)),
    y: row % 2 ? "rising" : "falling",
  }));
  expect(await draftScore(media, task, sharedExecutor(), { draft: 1, before })).toBe(1);
});

test("a number is learned from a picture, a clip and a column together, past unreadable files", async () => {
  const task = await exampleTask({ metric: "r2", media: [PICTURE, CLIP] }, (row, random) => {
    const [upright, pitch, size] = [random() < 0.5, random(), random()];
    const hertz = 400 + 1000 * pitch;
    return {
      picture: UNREADABLE[row] ?? stripes(upright, 0, random),
      clip: glide(hertz, hertz, random),
      size,
      y: 1e6 + 0.6 * Number(upright) + pitch + size,
    };
  });
  // Any two of the three explain at most 0.68.
  expect(await draftScore(media, task, sharedExecutor(), { draft: 1 })).toBeGreaterThan(0.85);
});

test("sets of labels are learned with fewer landmarks than rows", async () => {
  const task = await exampleTask({ metric: "f1_micro", media: [PICTURE] }, (row, random) => ({
    picture: stripes(row % 2 === 0, row % 3, random),
    y: `${["red", "green", "blue"][row % 3]}${row % 2 === 0 ? " upright" : ""}`,
  }));
  expect(await draftScore(media, task, sharedExecutor(), { draft: 1, changes: { landmarks: 40 } })).toBe(1);
});

test("a column with no readable file fails by name", async () => {
  const task = await exampleTask({ metric: "accuracy", media: [PICTURE] }, (row) => ({
    picture: Buffer.from("not a picture"),
    y: `kind ${row % 2}`,
  }));
  await expect(draftScore(media, task, sharedExecutor(), { draft: 0 })).rejects.toThrow(
    /\d+ of the files in 'picture' could not be read/,
  );
});
