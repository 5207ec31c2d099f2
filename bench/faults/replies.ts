// What the scripted model says. A reply depends on its request alone, so any difference in results is heldout's.
import { readFile } from "node:fs/promises";
import { seededRandom } from "../../runtime/random.ts";
import type { ScriptedReply, ScriptedRequest } from "../../test/support/scripted-server.ts";

const SCRIPT = await readFile(new URL("./fit.py", import.meta.url), "utf8");
const CRASH_SHARE = 0.25;

const asJson = (value: object): ScriptedReply => ({ content: JSON.stringify(value) });

export function replyTo(request: ScriptedRequest): ScriptedReply {
  const { text, body } = request;
  if (text.includes("# Your job")) return solution(`${body.model}\n${text}`);
  const table = text.includes("lottery") ? "lottery" : "shop";
  if (text.includes("You are the Brainstormer")) return brainstorm(table, request);
  if (text.includes("You are the Designer")) return design(table);
  if (!text.includes("You are the Refactor")) return asJson({ findings: [] });
  const withheld = ["cash", "card"].map((column) => ({ column, reason: "Known afterwards." }));
  return asJson({ summary: "Withheld what leaks.", changes: table === "shop" ? { withheld } : {} });
}

const targetsOf = (table: string) => [table === "shop" ? "takings" : "prize"];

function brainstorm(table: string, { body }: ScriptedRequest): ScriptedReply {
  if (table === "shop" && body.messages.at(-1)?.role !== "tool") {
    const sql = { name: "sql", arguments: { sql: "SELECT count(*) FROM shop" } };
    return { toolCalls: [sql, { name: "python", arguments: { code: "print(len(open('tables/shop.csv').read()))" } }] };
  }
  const idea = { name: "total", idea: "Predict it.", reason: "Planning." };
  return asJson({
    proposals: [{ ...idea, table, targets: targetsOf(table), derived: table === "lottery", metric: "rmse" }],
  });
}

/** The shop's first design leaks, and is repaired. The lottery's names a column that is not there, and is rejected. */
function design(table: string): ScriptedReply {
  const rows = { sql: `SELECT * FROM ${table}`, targets: targetsOf(table), split: { kind: "random" } };
  return asJson({ ...rows, metric: "rmse", title: `The ${table}`, story: "Some figures for each day." });
}

function solution(prompt: string): ScriptedReply {
  const random = seededRandom(prompt);
  const feature = random() < CRASH_SHARE ? "absent" : random() < 0.5 ? "x1" : "x2";
  const code = SCRIPT.replace('"x1"', `"${feature}"`).replace("SHRINK = 1.0", `SHRINK = ${0.5 + random()}`);
  return { content: `Fit a line to ${feature}.\n\n\`\`\`python\n${code}\`\`\`` };
}
