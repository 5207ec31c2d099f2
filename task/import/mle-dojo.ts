import { dirname, join } from "node:path";
import { findDefinition, firstIn, locatePrepared } from "./find.ts";
import type { ImportFormat } from "./format.ts";
import { importLeaderboard } from "./leaderboard.ts";

export const mleDojo: ImportFormat = {
  name: "mle-dojo",
  layout: "data/public and data/private, as its prepare.py writes them",
  locate: locatePrepared,
  async define(prepared, definitions) {
    const project = { pythonPackage: "mledojo", marks: ["utils/metric.py", "metric.py"] };
    const { folder, file } = findDefinition(prepared, definitions, project);
    const board = (name: string) =>
      importLeaderboard(firstIn(prepared.private, name) ?? firstIn(folder, `info/${name}`, name));
    return {
      grader: { harness: "mle-dojo", entry: "competition.metric" },
      code: dirname(file),
      answers: join(prepared.private, "test_answer.csv"),
      sample: join(prepared.public, "sample_submission.csv"),
      description: firstIn(folder, "info/description.txt", "description.txt", "description.md"),
      boards: [await board("private_leaderboard.csv"), await board("public_leaderboard.csv")],
    };
  },
};

/** MLE-Smith's tasks are made to run in MLE-Dojo. */
export const mleSmith: ImportFormat = {
  ...mleDojo,
  name: "mle-smith",
  layout: "metric.py, with public and private beside it or under data/",
};
