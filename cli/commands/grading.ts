import type { Command } from "commander";
import { executionFlags } from "../flags.ts";
import { EXIT, type Perform } from "../perform.ts";
import { renderGrade } from "../render/scores.ts";

export function addGradingCommands(program: Command, perform: Perform): void {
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
  executionFlags(grade);
}
