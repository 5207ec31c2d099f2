import type { Command } from "commander";
import type { RatingReport } from "../../api/index.ts";
import { executionFlags, flagFor, modelFlags, number, repeated, searchFlags } from "../flags.ts";
import { EXIT, type Perform } from "../perform.ts";
import { renderArena, renderRatings } from "../render/ratings.ts";

export function exitOfArena({ budgetReached, ratings, unrated }: RatingReport): number {
  if (budgetReached) return EXIT.budget;
  return ratings.length > 0 && unrated.length === 0 ? EXIT.done : EXIT.fault;
}

function anchor(text: string) {
  const [, contestant = text, elo] = /^(.+)=(-?[\d.]+)$/.exec(text) ?? [];
  return { contestant, elo: elo === undefined ? undefined : number(elo) };
}

export function addRankingCommands(program: Command, perform: Perform): void {
  const arena = program
    .command("arena")
    .description("run contestants on tasks and rate them")
    .argument("<task...>", "task folders, or folders of tasks")
    .addOption(
      flagFor(
        "models",
        "--model <provider/name>",
        "a contestant (repeatable; default: the four built-in ones)",
        repeated,
      ),
    )
    .option("--out <folder>", "the run folder (default: one under runs)")
    .option("--seed <n>", "the first seed (default: 0)", number)
    .option("--seeds <n>", "searches for each contestant on each task (default: 1)", number)
    .action((tasks, flags) =>
      perform({
        work: async (common) => (await import("../../api/arena.ts")).arena(tasks, { ...flags, ...common }),
        render: renderArena,
        exit: exitOfArena,
      }),
    );
  searchFlags(arena, 10);

  program
    .command("rate")
    .description("fit Elo ratings to stored results")
    .argument("<results>", "the folder of an arena or a run, or a CSV file of scores or battles")
    .option("--anchor <contestant[=elo]>", "pin one rating (at 1000 unless given) in place of the mean", anchor)
    .action((results, flags) =>
      perform({ work: async () => (await import("../../api/rate.ts")).rate(results, flags), render: renderRatings }),
    );

  modelFlags(arena);
  executionFlags(arena);
}
