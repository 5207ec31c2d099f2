import type { Command } from "commander";
import {
  executionFlags,
  flagFor,
  modelFlags,
  number,
  repeated,
  STRATEGY_HELP,
  searchFlags,
  setting,
} from "../flags.ts";
import { EXIT, type Perform } from "../perform.ts";
import { renderComparison } from "../render/comparison.ts";
import { renderSolution } from "../render/scores.ts";

export function addSolvingCommands(program: Command, perform: Perform): void {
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
    .option("--max-debug-depth <n>", "how deep a chain of fixes may go", number)
    .option("--head-start", "open a model's search with built-in scripts (the default, unless --steps is given)")
    .option("--no-head-start", "let the model write every node");

  const compare = program
    .command("compare")
    .description("run one model under several strategies, for score, calls, tokens and time")
    .argument("<task...>", "task folders, or folders of tasks")
    .requiredOption("--model <provider/name>", "the engineer")
    .option("--out <folder>", "the run folder (default: one under runs)")
    .option("--seed <n>", "the first seed (default: 0)", number)
    .option("--seeds <n>", "searches for each strategy on each task (default: 1)", number)
    .action((tasks, flags) =>
      perform({
        work: async (common) => (await import("../../api/compare.ts")).compare(tasks, { ...flags, ...common }),
        render: renderComparison,
      }),
    );
  const strategies = flagFor(
    "strategies",
    "--strategy <name>",
    `${STRATEGY_HELP} (repeatable; default: all)`,
    repeated,
  );
  searchFlags(compare, 20, strategies);

  [solve, compare].forEach(strategyFlags);
  [solve, compare].forEach(modelFlags);
  [solve, compare].forEach(executionFlags);
}

function strategyFlags(command: Command): void {
  command
    .addOption(flagFor("strategySettings", "--set <name=value>", "a setting of the strategy (repeatable)", setting))
    .option("--knowledge <folder>", "your own notes, added to the knowledge base")
    .option("--search-url <url>", "a SearXNG server, for mle-star's web search");
}
