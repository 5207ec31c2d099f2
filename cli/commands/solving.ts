import type { Command } from "commander";
import { executionFlags, modelFlags, number, searchFlags } from "../flags.ts";
import { EXIT, type Perform } from "../perform.ts";
import { renderGrade, renderSolution } from "../render/scores.ts";

export function addSolvingCommands(program: Command, perform: Perform): void {
  const grade = program
    .command("grade")
    .description("score a submission on a task's private answers")
    .argument("<task>", "a task folder")
    .argument("<submission>", "a CSV file")
    .action((task, submission, flags) =>
      perform({
        work: async (common) => (await import("../../api/grade.ts")).grade(task, submission, { ...flags, ...common }),
        render: renderGrade,
        exit: ({ valid }) => (valid ? EXIT.done : EXIT.rejected),
      }),
    );

  const solve = program
    .command("solve")
    .description("search for the best script for a task")
    .argument("<task>", "a task folder")
    .option("--model <provider/name>", "the engineer (default: builtin/search)")
    .option("--out <folder>", "the run folder (default: one under runs)")
    .option("--seed <n>", "default: 0", number)
    .action((task, flags) =>
      perform({
        work: async (common) => (await import("../../api/solve.ts")).solve(task, { ...flags, ...common }),
        render: renderSolution,
        exit: ({ score }) => (score === null ? EXIT.rejected : EXIT.done),
      }),
    );
  searchFlags(solve, 20);
  solve
    .option("--drafts <n>", "first attempts before any is improved", number)
    .option("--debug-probability <p>", "the chance of debugging a failed node", number)
    .option("--max-debug-depth <n>", "how deep a chain of fixes may go", number);

  modelFlags(solve);
  [grade, solve].forEach(executionFlags);
}
