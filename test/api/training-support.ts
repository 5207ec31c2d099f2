import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { writeJson } from "../../runtime/files.ts";
import type { Anchors } from "../../task/schema.ts";
import type { StepResult } from "../../training/environment/protocol.ts";
import { regressionTask } from "../support/tasks.ts";

export type Row = Record<"id" | "x1" | "x2" | "y", number>;

/** No fold has these, so a reward shows whether it came from them. */
export const FROZEN = {
  formula: 1,
  validation: { blind: 4, baseline: 2.5, perfect: 0 },
  test: { blind: 5, baseline: 2, perfect: 0 },
};

export async function anchoredTask(folder: string, spec: object = {}, rows = 300): Promise<string> {
  const file = join(await regressionTask(folder, rows), "task.json");
  await writeJson(file, { ...JSON.parse(await readFile(file, "utf8")), reward: FROZEN, ...spec });
  return folder;
}

export async function rowsOf(task: string): Promise<{ train: Row[]; test: Row[] }> {
  const read = async (file: string) => parse<Row>(await readFile(join(task, file)), { columns: true, cast: true });
  const answers = await read("private/answers.csv");
  const test = (await read("public/test.csv")).map((row, place) => ({ ...row, ...answers[place] }));
  return { train: await read("public/train.csv"), test };
}

/** Predicts a line that fits best at a slope of 1, and prints the ids that it was asked about. */
export const line = (slope: number) => `import csv
rows = list(csv.DictReader(open("input/test.csv")))
with open("submission.csv", "w") as out:
    out.write("id,y\\n")
    for row in rows:
        out.write(f"{row['id']},{20 + ${slope} * (2 * float(row['x1']) - 1.5 * float(row['x2']))}\\n")
print("ids:", *(row["id"] for row in rows))
`;

export const lineError = (slope: number, rows: Row[]) => rmse(rows, ({ x1, x2 }) => 20 + slope * (2 * x1 - 1.5 * x2));

export function rmse(rows: Row[], predict: (row: Row) => number): number {
  return Math.sqrt(rows.reduce((sum, row) => sum + (row.y - predict(row)) ** 2, 0) / rows.length);
}

/** Worked out here, so that the product's formula is not its own witness. */
export function rewardFor(error: number, { blind, baseline }: Anchors): number {
  return error < baseline ? 1 - error / baseline / 2 : Math.max(0, (blind - error) / (blind - baseline) / 2);
}

export function askedAbout({ observation }: StepResult, train: Row[]): Row[] {
  const ids = /ids: (.*)/.exec(observation.text)?.[1]?.split(" ").map(Number) ?? [];
  return ids.map((id) => train.find((row) => row.id === id) as Row);
}

export const execute = (code: string) => ({ action: "execute_code", params: { code } });
export const validate = (code: string) => ({ action: "validate_code", params: { code } });
export const INFO = { action: "request_info" };
export const SUBMIT = { action: "submit" };

/** A refusal is thrown as its status and body. */
export function clientOf(url: string, token?: string) {
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
  async function ask(route: string, body?: unknown, signal?: AbortSignal) {
    const sent = body !== undefined && { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) };
    const reply = await fetch(url + route, { headers, signal, ...sent });
    const value = await reply.json();
    if (!reply.ok) throw { status: reply.status, ...(value as object) };
    return value as StepResult & Record<string, unknown>;
  }
  async function reset(request: object = {}) {
    const first = await ask("/reset", request);
    const id = first.observation.episode_id;
    return {
      id,
      first,
      step: (action: object, more = {}, signal?: AbortSignal) =>
        ask("/step", { episode_id: id, action, ...more }, signal),
      state: () => ask(`/state?episode_id=${encodeURIComponent(id)}`),
      close: () => ask("/close", { episode_id: id }),
    };
  }
  return { ask, reset };
}
