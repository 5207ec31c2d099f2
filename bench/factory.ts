// Runs the factory over a corpus, with and without a target, and holds the tasks against a file of expectations.
//   node bench/factory.ts <corpus folder> <expectations.json> [--out DIR] [--model NAME --base-url URL] [--only PATTERN]
// The expectations' `must` and `warn` lines are prose, so each is printed beside what was done, for a reader to judge.
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { z } from "zod";
import { type GenerateResult, generate, inspect, type Profile } from "../api/index.ts";
import { readJson } from "../runtime/files.ts";
import { recipeSchema } from "../task/recipe.ts";
import { TASK_FILES } from "../task/schema.ts";

const sentences = z.array(z.string()).default([]);
const expectationsSchema = z.object({
  datasets: z.array(
    z.object({ name: z.string(), expect: z.string(), targets: sentences, must: sentences, warn: sentences }),
  ),
});

/** A target is given by its name, or as "column N", "file name part N" or "folder name". */
function columnOf(target: string, { tables }: Profile): string | undefined {
  const columns = tables.flatMap((table) => table.columns);
  const [, place] = /column (\d+)/.exec(target) ?? [];
  const [, part] = /file name part (\d+)/.exec(target) ?? [];
  const found =
    columns.find(({ name }) => name === target) ??
    (place ? columns[Number(place) - 1] : undefined) ??
    (part ? columns.filter(({ origin }) => origin === "file-name")[Number(part) - 1] : undefined) ??
    columns.find(({ origin }) => origin === "folder-name" && target.includes("folder name"));
  return found?.name;
}

async function show({ tasks, rejected }: GenerateResult): Promise<void> {
  for (const { id, path, metric, split, rows, warnings, repairs } of tasks) {
    const { withheld, sideTables } = await readJson(join(path, TASK_FILES.recipe), recipeSchema);
    console.log(
      `    ${id}: ${metric}, split ${JSON.stringify(split)}, rows ${JSON.stringify(rows)}, ${repairs.length} repairs`,
    );
    if (withheld.length > 0) console.log(`      withheld: ${withheld.map(({ column }) => column).join(", ")}`);
    if (sideTables.length > 0)
      console.log(`      side tables: ${sideTables.map(({ table, rows }) => `${table} (${rows})`).join(", ")}`);
    for (const { message } of warnings) console.log(`      warning: ${message}`);
  }
  for (const { id, defects } of rejected)
    console.log(`    ${id ?? "no proposal"} rejected: ${defects.map(({ message }) => message).join(" ")}`);
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    out: { type: "string" },
    model: { type: "string" },
    "base-url": { type: "string" },
    only: { type: "string" },
  },
});
const [corpus, expectations] = positionals;
if (!corpus || !expectations) throw new Error("Give a corpus folder and a file of expectations.");
const out = values.out ?? (await mkdtemp(join(tmpdir(), "heldout-factory-")));
const sets = (await readJson(expectations, expectationsSchema)).datasets.filter(({ name }) =>
  name.match(values.only ?? ""),
);
const totals = { unaided: 0, steered: 0, verified: 0, calls: 0, tokens: 0, seconds: 0 };

for (const { name, expect, targets, must, warn } of sets) {
  const path = join(corpus, name);
  const profile = await inspect(path);
  const natural = targets.flatMap((target) => columnOf(target, profile) ?? []);
  const options = { model: values.model, baseUrl: values["base-url"] };
  console.log(`\n${name} (expected: ${expect})`);
  for (const line of [...must.map((text) => `must ${text}`), ...warn.map((text) => `warn: ${text}`)])
    console.log(`  ${line}`);

  const started = performance.now();
  const unaided = await generate(path, { ...options, out: join(out, "unaided") });
  const seconds = (performance.now() - started) / 1000;
  const hit = unaided.tasks.some((task) => task.targets.some((target) => natural.includes(target)));
  console.log(`  no target, ${seconds.toFixed(1)} s: ${hit ? "a natural target" : "NO task on a natural target"}`);
  await show(unaided);
  totals.unaided += Number(hit);
  totals.verified += unaided.tasks.length;
  totals.calls += unaided.usage.calls;
  totals.tokens += unaided.usage.inputTokens + unaided.usage.outputTokens;
  totals.seconds += seconds;
  if (values.model) continue;

  const steered = await generate(path, {
    out: join(out, "steered"),
    targets: natural.slice(0, 1),
    calibrationSteps: 0,
  });
  console.log(`  --target ${natural[0]}: ${steered.tasks.length > 0 ? "verified" : "NOT verified"}`);
  if (!hit) await show(steered);
  totals.steered += Number(expect === "verified" && steered.tasks.length > 0);
}

const each = (total: number) => (total / totals.verified).toFixed(1);
console.log(`\nWith no target: ${totals.unaided} of ${sets.length} sets gave a verified task on a natural target.`);
if (values.model) console.log(`For each verified task: ${each(totals.calls)} calls and ${each(totals.tokens)} tokens.`);
else
  console.log(
    `With a target: ${totals.steered} of the ${sets.filter(({ expect }) => expect === "verified").length} that are expected to.`,
  );
console.log(`${each(totals.seconds)} s for each verified task. The tasks are in ${out}.`);
