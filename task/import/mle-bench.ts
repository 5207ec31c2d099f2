import { readFile } from "node:fs/promises";
import { dirname, isAbsolute, join } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { inputError, messageOf } from "../../runtime/errors.ts";
import type { Direction } from "../schema.ts";
import { findDefinition, firstIn, locatePrepared } from "./find.ts";
import type { ImportedLeaderboard, ImportFormat } from "./format.ts";
import { importLeaderboard } from "./leaderboard.ts";

const DATA_PATH = /(?:^|\/)((?:public|private)\/.+)$/;
const dataPath = z
  .string()
  .refine((path) => !isAbsolute(path) && !path.split(/[/\\]/).includes(".."), "It must be relative, without `..`")
  .regex(DATA_PATH, "It must lead into public/ or private/");

const configSchema = z.object({
  name: z.coerce.string().optional(),
  dataset: z.object({
    answers: dataPath.regex(/\.(csv|jsonl)$/, "It must be a .csv or .jsonl file"),
    sample_submission: dataPath,
    gold_submission: dataPath.nullish(),
  }),
  grader: z.object({ name: z.string().optional(), grade_fn: z.string().regex(/^([\w-]+\.)+\w+:\w+$/) }),
});

async function readConfig(path: string): Promise<z.infer<typeof configSchema>> {
  try {
    return configSchema.parse(parse(await readFile(path, "utf8")));
  } catch (error) {
    const problem = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw inputError("bad-definition", `${path} is not valid:\n${problem}`, "Mend the file.", error);
  }
}

/** MLE-bench stores no direction, but its leaderboards run from best to worst, so unequal ends reveal it. */
function directionOf(board: ImportedLeaderboard): Direction | undefined {
  const [first = 0, last = 0] = "scores" in board ? [board.scores[0], board.scores.at(-1)] : [];
  return first === last ? undefined : first < last ? "lower" : "higher";
}

export const mleBench: ImportFormat = {
  name: "mle-bench",
  layout: "prepared/public and prepared/private, which `mlebench prepare` writes under ~/.cache/mle-bench/data",
  locate: locatePrepared,
  async define(prepared, definitions) {
    const project = { pythonPackage: "mlebench", marks: ["config.yaml"] };
    const { folder, file } = findDefinition(prepared, definitions, project);
    const { name, dataset, grader } = await readConfig(file);
    const inData = (path: string) => join(dirname(prepared.public), DATA_PATH.exec(path)?.[1] ?? "");
    const board = await importLeaderboard(join(folder, "leaderboard.csv"));
    return {
      title: name,
      grader: {
        harness: "mle-bench",
        entry: grader.grade_fn,
        name: grader.name,
        jsonl: dataset.answers.endsWith(".jsonl") || undefined,
      },
      code: folder,
      answers: inData(dataset.answers),
      sample: inData(dataset.sample_submission),
      gold: dataset.gold_submission ? inData(dataset.gold_submission) : undefined,
      description: firstIn(folder, "description.md"),
      boards: [board],
      direction: directionOf(board),
    };
  },
};
