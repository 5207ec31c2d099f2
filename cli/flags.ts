import { type Command, InvalidArgumentError, Option } from "commander";
import { EXAMPLE_MODELS } from "../runtime/model/providers.ts";

export function number(text: string): number {
  const value = Number(text.replaceAll("_", ""));
  if (text.trim() === "" || !Number.isFinite(value)) throw new InvalidArgumentError("It must be a number.");
  return value;
}

function bytes(text: string): number {
  const [, amount, unit = ""] = /^([\d.]+) ?([kmg]?)b?$/i.exec(text) ?? [];
  if (amount === undefined) throw new InvalidArgumentError("It must be a size, such as 500000 or 20MB.");
  return Math.floor(number(amount) * 1000 ** (unit ? "kmg".indexOf(unit.toLowerCase()) + 1 : 0));
}

function prices(text: string) {
  const [input, output, ...extra] = text.split(",").map(number);
  if (input === undefined || output === undefined || extra.length > 0 || input < 0 || output < 0) {
    throw new InvalidArgumentError("It must be two prices, such as 1.25,10.");
  }
  return { inputUsdPerMillion: input, outputUsdPerMillion: output };
}

export const repeated = (value: string, earlier: string[] = []) => [...earlier, value];

function roleModel(text: string, earlier: Record<string, string> = {}) {
  const [, role, model] = /^(\w+)=(.+)$/.exec(text) ?? [];
  if (!role || !model)
    throw new InvalidArgumentError(`It must be ROLE=MODEL, such as reviewer=${EXAMPLE_MODELS.openai}.`);
  return { ...earlier, [role]: model };
}

/** A flag whose option in the library has another name, such as one that carries its unit. */
export function flagFor(
  option: string,
  flags: string,
  help: string,
  parse: (text: string, earlier: never) => unknown,
): Option {
  return Object.assign(new Option(flags, help).argParser(parse as (text: string) => unknown), {
    attributeName: () => option,
  });
}

export function intakeFlags(command: Command): void {
  command
    .optionsGroup("Reading (only where a file is ambiguous):")
    .option("--delimiter <character>", "the separator, or `tab`", (text) =>
      ["tab", "\\t"].includes(text) ? "\t" : text,
    )
    .addOption(new Option("--decimal <mark>", "the decimal mark").choices([".", ","]))
    .addOption(new Option("--date-order <order>", "how to read 01/02/2024").choices(["dmy", "mdy"]))
    .option("--encoding <name>", "such as windows-1252")
    .option("--header", "the first row holds column names")
    .option("--no-header", "the first row is data")
    .option("--skip-rows <n>", "lines above the table", number)
    .option("--missing <text>", "a spelling of a missing value (repeatable)", repeated)
    .option("--no-decode", "keep class numbers, and leave out the images and audio inside Parquet");
}

export function downloadFlags(command: Command): void {
  command
    .optionsGroup("Sources:")
    .option("--cache <folder>", "where downloads are kept (default: datasets in heldout's home folder)")
    .addOption(flagFor("maxDownloadBytes", "--max-download <size>", "for each dataset, such as 500MB", bytes));
}

export function sourceFlags(command: Command): void {
  const names = (text: string, earlier: string[] = []) => [...earlier, ...text.split(/,(?! *contents:)/i)];
  const help = "allow only these, such as cc0,cc-by,mit (repeatable; also --license)";
  downloadFlags(command);
  command
    .addOption(flagFor("licences", "--licence <names>", help, names))
    .addOption(flagFor("licences", "--license <names>", help, names).hideHelp())
    .option("--refresh", "look for a newer revision of a cached dataset");
}

export function calibrationFlag(command: Command): void {
  command.option(
    "--calibration-steps <n>",
    "nodes in the search that anchors a new task's rewards (default: 8)",
    number,
  );
}

export function selectionFlags(command: Command): void {
  const levels = (text: string, earlier: string[] = []) => [...earlier, ...text.split(",")];
  command
    .optionsGroup("Selection:")
    .option("--difficulty <levels>", "only tasks of these, such as medium,hard (repeatable)", levels)
    .option(
      "--min-headroom <n>",
      "only tasks whose best score known is this many standard errors over the baseline",
      number,
    )
    .option("--reviewed", "only tasks that a model has reviewed")
    .option("--accepted", "only tasks that you have accepted in the viewer");
}

export function generateFlags(command: Command): void {
  command
    .optionsGroup("Tasks:")
    .addOption(flagFor("targets", "--target <column>", "what to predict (repeatable)", repeated))
    .option("--metric <name>", "such as rmse, accuracy, f1_macro, roc_auc or log_loss")
    .option("--group <column>", "keep each value on one side of the split (repeatable)", repeated)
    .option("--time <column>", "test on the latest rows (repeatable, for a compound key)", repeated)
    .option("--drop <column>", "withhold a column (repeatable)", repeated)
    .option("--keep <column>", "never withhold a column; the gates still judge it (repeatable)", repeated)
    .option("--goal <text>", "what you want, in your own words")
    .option("--recipe <file>", "build this recipe instead of designing one")
    .option("--max-tasks <n>", "for each dataset (default: 3)", number)
    .option("--max-tasks-per-source <n>", "for all the datasets of one publisher or collection", number)
    .option("--max-repairs <n>", "for each task (default: 3)", number)
    .option("--max-rows <n>", "training and test rows together", number)
    .option("--max-bytes <size>", "of a task's public files, such as 20MB", bytes)
    .option("--strict", "reject a task that has warnings")
    .option("--twins", "also write a disguised twin of each table task, by which an arena measures contamination")
    .addOption(
      flagFor(
        "roles",
        "--role <role=model>",
        "a model or `builtin` for brainstormer, designer, refactor, reviewer or engineer (repeatable)",
        roleModel,
      ),
    )
    .option("--agent-steps <n>", "replies that an agent may spend exploring (default: 6)", number);
}

/** A value is a number, true or false if it reads as one, and otherwise text. */
export function setting(text: string, earlier: Record<string, unknown> = {}) {
  const [, name, value] = /^([\w-]+)=(.+)$/.exec(text) ?? [];
  if (!name || !value) throw new InvalidArgumentError("It must be NAME=VALUE, such as drafts=3.");
  if (value === "true" || value === "false") return { ...earlier, [name]: value === "true" };
  return { ...earlier, [name]: Number.isNaN(Number(value)) ? value : number(value) };
}

export const STRATEGY_HELP = "default, aide, mle-star, foreagent or automind";

export function searchFlags(
  command: Command,
  defaultSteps: number,
  strategy = new Option("--strategy <name>", STRATEGY_HELP),
): void {
  command
    .optionsGroup("Search:")
    .addOption(strategy)
    .option("--steps <n>", `nodes in a search (default: ${defaultSteps})`, number)
    .addOption(
      flagFor(
        "timeLimitSeconds",
        "--time-limit <seconds>",
        "for a search, refit and waiting for the model included",
        number,
      ),
    )
    .addOption(
      flagFor(
        "executionLimitSeconds",
        "--execution-limit <seconds>",
        "for a search's scripts together; waiting for the model is free",
        number,
      ),
    )
    .addOption(
      flagFor(
        "scriptSeconds",
        "--script-time-limit <seconds>",
        "for one script (default: 600; more in a long search)",
        number,
      ),
    )
    .option("--probes <n>", "scripts that a model may run just to look at the data (default: steps / 4)", number)
    .addOption(flagFor("probeSeconds", "--probe-time-limit <seconds>", "for one probe (default: 60)", number))
    .option("--folds <n>", "validation folds for each script (default: up to 5, fewer on more rows)", number)
    .option("--ensemble", "blend the best nodes where that scores better (the default strategy does)")
    .option("--no-ensemble", "submit the best single node");
}

export function endpointFlags(command: Command): void {
  command
    .optionsGroup("Models:")
    .option("--base-url <url>", "any OpenAI-compatible server")
    .option("--api-key-env <variable>", "where the key is")
    .option("--temperature <t>", "not sent unless given", number)
    .option("--max-output-tokens <n>", "for one reply", number)
    .option("--local-only", "refuse any host but loopback");
}

export function modelFlags(command: Command): void {
  endpointFlags(command);
  command
    .option("--max-tokens <n>", "stop after this many tokens in all", number)
    .addOption(flagFor("maxCostUsd", "--max-cost <usd>", "stop after spending this much", number))
    .option("--prices <input,output>", "US dollars per million tokens, in place of the price list's", prices);
}

export function clusterFlags(command: Command): void {
  const silence = "before a silent worker is replaced (default: 30)";
  command
    .optionsGroup("Cluster:")
    .option("--temporal <host:port>", "send the work to this Temporal server's workers")
    .addOption(flagFor("heartbeatSeconds", "--heartbeat-timeout <seconds>", silence, number));
  connectionFlags(command);
}

export function connectionFlags(command: Command): void {
  command
    .optionsGroup("Temporal (an API key goes in TEMPORAL_API_KEY):")
    .option("--namespace <name>", "default: TEMPORAL_NAMESPACE, or default")
    .option("--tls", "use TLS, which an API key or any flag below implies")
    .option("--tls-ca-path <file>", "the authority that signed the server's certificate")
    .option("--tls-cert-path <file>", "this machine's certificate, for mutual TLS")
    .option("--tls-key-path <file>", "that certificate's private key")
    .option("--tls-server-name <name>", "the name in the server's certificate, if not its address");
}

export function executionFlags(command: Command): void {
  command
    .optionsGroup("Execution:")
    .option("--workers <n>", "scripts at once", number)
    .option("--python <path>", "your own interpreter, in place of the pinned environment")
    .option("--gpus <list>", "NVIDIA devices, such as 0,2; or all (the default) or none")
    .option("--weights <folder>", "pretrained weights, which scripts see read-only as weights/")
    .option("--no-sandbox", "let a model's code run on a machine that has no sandbox");
}
