import { Command } from "commander";
import manifest from "../package.json" with { type: "json" };
import { addExportingCommands } from "./commands/exporting.ts";
import { addGradingCommands } from "./commands/grading.ts";
import { addMachineCommands } from "./commands/machine.ts";
import { addRankingCommands } from "./commands/ranking.ts";
import { addRatingCommands } from "./commands/rating.ts";
import { addSolvingCommands } from "./commands/solving.ts";
import { addTaskCommands } from "./commands/tasks.ts";
import { addTrainingCommands } from "./commands/training.ts";
import { addViewingCommands } from "./commands/viewing.ts";
import type { Perform } from "./perform.ts";

const COMMAND_GROUPS = [
  addTaskCommands,
  addSolvingCommands,
  addGradingCommands,
  addRankingCommands,
  addRatingCommands,
  addViewingCommands,
  addExportingCommands,
  addTrainingCommands,
  addMachineCommands,
];

const HELP_FOOTER = `
Exit codes: 0 done; 1 a fault of heldout, the machine or a provider; 2 bad usage or input;
3 rejected; 4 budget reached; 130 interrupted. Repeating a command continues it.`;

/** Every command and its flags. Bad usage is thrown, not printed. */
export function programFor(perform: Perform): Command {
  const program = new Command("heldout")
    .description(manifest.description)
    .version(manifest.version)
    .exitOverride()
    .configureOutput({ outputError() {} })
    .addHelpText("after", HELP_FOOTER);
  for (const add of COMMAND_GROUPS) add(program, perform);
  for (const each of program.commands) each.option("--json", "print one JSON document; progress goes to stderr");
  return program;
}
