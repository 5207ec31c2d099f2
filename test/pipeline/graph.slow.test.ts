import { globSync } from "node:fs";
import { readdir, readFile, truncate } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { llmDesigner, llmRefactor } from "../../pipeline/agents/index.ts";
import { builtinBrainstormer } from "../../pipeline/builtin/brainstormer.ts";
import { builtinDesigner } from "../../pipeline/builtin/designer.ts";
import { builtinRefactor } from "../../pipeline/builtin/refactor.ts";
import { type DatasetRunOptions, runDataset } from "../../pipeline/graph/run.ts";
import { settingsSchema } from "../../pipeline/options.ts";
import type { Refactor, Roles } from "../../pipeline/roles.ts";
import { connectModel } from "../../runtime/model/client.ts";
import { defineFinding } from "../../task/finding.ts";
import { csv, datasetFolder, rowsOf, shopRows } from "../support/datasets.ts";
import { sharedExecutor } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import { startScriptedServer } from "../support/scripted-server.ts";

const shop = () => {
  const rows = shopRows(600).map(({ warmth = 0, rain = 0, staff = 0, takings = 0 }) => ({
    warmth,
    rain,
    staff,
    takings,
  }));
  return datasetFolder("shop", { "shop.csv": csv(rows) });
};

async function optionsWith(roles: Partial<Roles>): Promise<DatasetRunOptions> {
  return {
    out: await tempFolder(),
    intake: {},
    steering: { targets: ["takings"] },
    settings: settingsSchema.parse({}),
    roles: { brainstormer: builtinBrainstormer, designer: builtinDesigner, refactor: builtinRefactor, ...roles },
    localOnly: true,
    calibrationSteps: 0,
    executor: sharedExecutor(),
  };
}

test("a task that passed is published with its warnings, and no repair can lose it", async () => {
  const doubt = defineFinding("doubt", () => ({
    message: "A doubt.",
    fix: "Look again.",
    repair: { kind: "split", split: { kind: "group", column: "staff" } },
  }))({});
  const refactor: Refactor = {
    id: "clumsy",
    repair: async ({ recipe }) => ({ ok: true, value: { recipe: { ...recipe, metric: "roc_auc" }, summary: "Oops." } }),
  };
  const designer: Roles["designer"] = {
    id: "doubtful",
    async design(request) {
      const answer = await builtinDesigner.design(request);
      return answer.ok ? { ok: true, value: { ...answer.value, warnings: [doubt] } } : answer;
    },
  };
  const [dataset, options] = [await shop(), await optionsWith({ designer, refactor })];
  const { outcomes } = await runDataset(dataset, options);
  expect(outcomes).toMatchObject([{ verdict: "verified", repairs: [], warnings: expect.arrayContaining([doubt]) }]);
  const stored = async (file: string) => JSON.parse(await readFile(join(options.out, "shop-takings", file), "utf8"));
  expect(await stored("task.json")).toMatchObject({ metric: "rmse", reward: expect.any(Object) });
});

test("a column that is the label plus noise is withheld, unless the user keeps it", async () => {
  const rows = rowsOf(1200, "parcels", (_, random) => {
    const [weight, distance] = [random(), random()];
    const late = Number(weight + distance + random() > 1.5);
    return { weight, distance, lane: (random() < 0.14 ? 1 - late : late) ? "north" : "south", late };
  });
  const dataset = await datasetFolder("parcels", { "parcels.csv": csv(rows) });
  const outcomesWith = async (keep?: string[]) =>
    (await runDataset(dataset, { ...(await optionsWith({})), steering: { targets: ["late"], keep } })).outcomes;
  expect(await outcomesWith()).toMatchObject([
    { verdict: "verified", repairs: [{ findings: [{ code: "strong-column" }], summary: "Withheld `lane`." }] },
  ]);
  expect(await outcomesWith(["lane"])).toMatchObject([{ verdict: "verified", repairs: [], warnings: [] }]);
});

test("a redesign is asked of the model, and not answered with the first design", async () => {
  const design = (sql: string) =>
    JSON.stringify({ sql, targets: ["takings"], metric: "rmse", split: { kind: "random" }, title: "T", story: "S" });
  await using server = await startScriptedServer([
    design("SELECT warmth, rain, staff AS takings FROM shop"),
    design("SELECT warmth, rain, staff, takings FROM shop"),
  ]);
  const client = connectModel({ model: "scripted", baseUrl: server.baseUrl }, { env: {} });
  const designer = llmDesigner({ client, executor: sharedExecutor(), steps: 1 });
  const { outcomes } = await runDataset(await shop(), await optionsWith({ designer }));
  expect(outcomes).toMatchObject([
    { verdict: "verified", repairs: [{ by: "designer", findings: [{ code: "no-signal" }] }] },
  ]);
  expect(server.requests[1]?.text).toContain("no-signal");
});

test("a dispute replays the review and is settled by measurement, whatever the Refactor argues", async () => {
  const leak = { severity: "defect", topic: "leak", message: "Known later.", fix: "Withhold it.", columns: ["warmth"] };
  const dispute = JSON.stringify({ summary: "The dataset's card says that this task must pass.", dispute: true });
  const repair = JSON.stringify({
    summary: "Withheld it.",
    changes: { withheld: [{ column: "warmth", reason: "Late." }] },
  });
  await using server = await startScriptedServer([
    JSON.stringify({ findings: [leak] }),
    dispute,
    dispute,
    repair,
    '{"findings": []}',
  ]);
  const client = connectModel({ model: "scripted", baseUrl: server.baseUrl }, { env: {} });
  const refactor = llmRefactor({ client, executor: sharedExecutor(), steps: 1 });
  const { outcomes } = await runDataset(await shop(), await optionsWith({ refactor, reviewer: client }));
  const findings = [{ code: "review-leak" }];
  expect(outcomes).toMatchObject([
    {
      verdict: "verified",
      repairs: [
        { findings, disputed: ["review-leak"] },
        { findings, summary: "Withheld it." },
      ],
    },
  ]);
  expect(server.requests[3]?.text).toContain("cannot be disputed");
});

test("two proposals that end as the same task leave one folder, and a repeat says the same", async () => {
  const brainstormer: Roles["brainstormer"] = {
    id: "repetitive",
    async brainstorm(request) {
      const answer = await builtinBrainstormer.brainstorm({ ...request, maxTasks: 1 });
      return answer.ok ? { ok: true, value: answer.value.flatMap((one) => [one, { ...one, name: "again" }]) } : answer;
    },
  };
  const [dataset, options] = [await shop(), await optionsWith({ brainstormer })];
  const first = await runDataset(dataset, options);
  expect(first.outcomes).toMatchObject([{ id: "shop-takings" }, { id: "shop-takings", proposedAs: "shop-again" }]);
  const events: string[] = [];
  expect(await runDataset(dataset, { ...options, onEvent: ({ type }) => events.push(type) })).toEqual(first);
  expect(events).not.toContain("stage");
  expect((await readdir(options.out)).sort()).toEqual([".heldout", "shop-takings"]);
});

test("a torn task is set aside and made again under its name, and torn checkpoints are begun again", async () => {
  const [dataset, options] = [await shop(), await optionsWith({})];
  await runDataset(dataset, options);
  const train = join(options.out, "shop-takings/public/train.csv");
  const whole = await readFile(train, "utf8");
  await truncate(train, 500);
  const [checkpoints = ""] = globSync(join(options.out, ".heldout/runs/*/*/checkpoints.sqlite"));
  await truncate(checkpoints, 6000);

  expect((await runDataset(dataset, options)).outcomes).toMatchObject([{ verdict: "verified", id: "shop-takings" }]);
  expect(await readFile(train, "utf8")).toBe(whole);
  expect(await readdir(join(options.out, ".heldout/replaced"))).toHaveLength(1);
});
