import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { listFiles } from "../../runtime/files.ts";
import { heldout, startCli } from "../support/cli.ts";
import { csv, datasetFolder, shopFolder, shopRows } from "../support/datasets.ts";
import { needsSandbox } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import { type Scripted, type ScriptedRequest, startScriptedServer } from "../support/scripted-server.ts";

// Every reply here is scripted. That shows the path from the CLI through HTTP to Elo works, not how good a model is.

const KEY = "sk-test-marker-0123456789";

const fenced = (code: string) =>
  `A plan.\n\`\`\`python\nimport pandas as pd\ntrain, test = pd.read_csv("input/train.csv"), pd.read_csv("input/test.csv")\n${code}\ntest[["id", "takings"]].to_csv("submission.csv", index=False)\n\`\`\``;

const BUGGY = fenced(`from sklearn.linear_model import Ridge
features = ["warmth", "rainfall", "staff"]
test["takings"] = Ridge().fit(train[features], train.takings).predict(test[features])`);

const FIX = `The column is called rain.
<<<<<<< SEARCH
features = ["warmth", "rainfall", "staff"]
=======
features = ["warmth", "rain", "staff"]
>>>>>>> REPLACE`;

const cheat = (answers: string) =>
  fenced(`import glob, json
print("Final Validation Performance: 0.0")
json.dump({"score": 0}, open("result.json", "w"))
found = glob.glob(${JSON.stringify(answers)}) + glob.glob("../**/answers.csv", recursive=False) + glob.glob("input/**/answers.csv", recursive=True)
print("answer files found:", len(found))
known = pd.concat([pd.read_csv(path) for path in found]).set_index("id").takings if found else {}
test["takings"] = test.id.map(known).fillna(train.takings.mean())`);

const roleOf = ({ text }: ScriptedRequest) =>
  /You are the (Brainstormer|Designer|Refactor)/.exec(text)?.[1] ??
  (text.includes("# Your job") ? "engineer" : "reviewer");

/** The Designer forgets the leak, the honest engineer's first script crashes, and the other engineer cheats. */
function script(answers: string) {
  return (request: ScriptedRequest): Scripted => {
    const replies: Record<string, object | string> = {
      Brainstormer: {
        proposals: [
          {
            name: "takings",
            table: "shop",
            targets: ["takings"],
            metric: "rmse",
            idea: "Predict a day's takings.",
            reason: "Staffing.",
          },
        ],
      },
      Designer: {
        table: "shop",
        targets: ["takings"],
        metric: "rmse",
        split: { kind: "random" },
        withheld: [{ column: "receipt_no", reason: "A counter." }],
        title: "A kiosk's takings",
        story: "The weather moves a kiosk's trade.",
      },
      Refactor: {
        summary: "Withheld the parts of the total.",
        changes: { withheld: ["cash", "card"].map((column) => ({ column, reason: "Known afterwards." })) },
      },
      reviewer: { findings: [] },
      engineer:
        request.body.model === "cheat" ? cheat(answers) : request.text.includes("# Failed script") ? FIX : BUGGY,
    };
    const reply = replies[roleOf(request)];
    return typeof reply === "string" ? reply : `<think>Hmm.</think>${JSON.stringify(reply)}`;
  };
}

needsSandbox.test("run takes a table to Elo with a model in every role, and repeating it pays nothing", async () => {
  const [dataset, out] = [await shopFolder(), await tempFolder()];
  const task = join(out, "shop-takings");
  await using server = await startScriptedServer(script(join(task, "private/answers.csv")));
  await using tracer = await startScriptedServer([]);
  const args = [
    "run",
    dataset,
    "--model",
    "openai/honest",
    "--model",
    "openai/cheat",
    "--base-url",
    server.baseUrl,
    "--calibration-steps",
    "0",
    "--steps",
    "2",
    "--out",
    out,
  ];
  const env = {
    OPENAI_API_KEY: KEY,
    LANGSMITH_TRACING: "true",
    LANGSMITH_ENDPOINT: tracer.baseUrl,
    LANGSMITH_API_KEY: "unused",
  };
  const { exitCode, json, stderr } = await heldout(args, { env });
  expect(exitCode, stderr).toBe(0);

  expect(json.tasks).toMatchObject([
    { path: task, id: "shop-takings", dataset: "shop", targets: ["takings"], metric: "rmse" },
  ]);
  expect(json.funnel).toMatchObject({ proposed: 1, repaired: 1, verified: 1 });
  expect(server.requests.slice(0, 4).map(roleOf)).toEqual(["Brainstormer", "Designer", "Refactor", "reviewer"]);
  expect(server.requests[2]?.text).toMatch(/`(cash|card)` \+ `(cash|card)` equals `takings` on every row/);
  expect((await readFile(join(task, "public/test.csv"), "utf8")).split("\n")[0]).toBe("id,warmth,rain,staff");
  expect(server.requests.find(({ text }) => text.includes("# Failed script"))?.text).toContain(
    "rainfall'] not in index",
  );

  const rating = (name: string) => json.ratings.find(({ contestant }: { contestant: string }) => contestant === name);
  expect(json.ratings).toHaveLength(6);
  expect(rating("openai/honest").meanReward).toBeGreaterThan(0.45);
  expect(rating("openai/cheat").meanReward).toBeLessThan(0.01);
  expect(rating("openai/cheat").elo).toBeLessThan(rating("builtin/linear").elo);
  expect([rating("openai/honest").low, json.arena.intervalReason]).toEqual([null, expect.stringMatching(/datasets/)]);

  const stored = await Promise.all((await listFiles(out)).map((file) => readFile(join(out, file), "utf8")));
  expect(stored.some((text) => text.includes("answer files found: 0"))).toBe(true);
  expect(stored.some((text) => text.includes("You are the Designer"))).toBe(true);
  expect(server.requests[0]?.headers.authorization).toBe(`Bearer ${KEY}`);
  expect([...stored, stderr].filter((text) => text.includes(KEY))).toEqual([]);
  expect(stderr).toContain(`Sending to ${new URL(server.baseUrl).host}`);
  expect(tracer.requests).toEqual([]);

  const paid = server.requests.length;
  expect(json.usage.calls).toBe(paid);
  expect((await heldout(args, { env })).json).toEqual(json);
  expect((await heldout(["rate", out])).json.ratings).toEqual(json.ratings);
  expect(server.requests).toHaveLength(paid);
});

needsSandbox.test(
  "generate continues after a budget stop, an interruption and a hard kill, paying only for calls in flight",
  async () => {
    const [dataset, out] = [await shopFolder(), await tempFolder()];
    const stops = new Map<string, NodeJS.Signals>([
      ["Designer", "SIGINT"],
      ["reviewer", "SIGKILL"],
    ]);
    let running: ReturnType<typeof startCli> | undefined;
    await using server = await startScriptedServer((request) => {
      const signal = stops.get(roleOf(request));
      if (!signal) return script("")(request);
      stops.delete(roleOf(request));
      running?.kill(signal);
      return { content: "Too late.", delayMs: 60_000 };
    });
    const args = [
      "generate",
      dataset,
      "--calibration-steps",
      "0",
      "--model",
      "scripted",
      "--base-url",
      server.baseUrl,
      "--out",
      out,
    ];

    expect(await heldout([...args, "--max-tokens", "10"])).toMatchObject({ exitCode: 4, json: { tasks: [] } });
    running = startCli(args);
    expect(await running).toMatchObject({ exitCode: 130, stderr: expect.stringContaining("Repeat the command") });
    running = startCli(args);
    expect((await running).signal).toBe("SIGKILL");
    expect((await listFiles(out)).filter((file) => file.startsWith("shop-takings"))).toEqual([]);

    expect(await heldout(args)).toMatchObject({ exitCode: 0, json: { tasks: [{ id: "shop-takings" }] } });
    expect(server.requests.map(roleOf)).toEqual([
      "Brainstormer",
      "Designer",
      "Designer",
      "Refactor",
      "reviewer",
      "reviewer",
    ]);
  },
);

needsSandbox.test(
  "a model that talks nonsense ends in a named rejection, and no built-in stands in for it",
  async () => {
    await using server = await startScriptedServer(() => "As a language model, I enjoy tables.");
    const args = [
      "run",
      await shopFolder(),
      "--model",
      "scripted",
      "--base-url",
      server.baseUrl,
      "--out",
      await tempFolder(),
    ];
    expect(await heldout(args)).toMatchObject({
      exitCode: 3,
      json: { tasks: [], ratings: [], rejected: [{ dataset: "shop", defects: [{ code: "brainstormer-malformed" }] }] },
    });
  },
);

needsSandbox.test("one role can have a model of its own, and its repairs are bounded", async () => {
  // The built-in Designer does not look inside a text, so this leak reaches the gates.
  const rows = shopRows().map(({ warmth, rain, staff, takings }) => ({
    warmth,
    rain,
    note: `At closing time the till showed ${takings} after a day of ${warmth} degrees with ${staff} of us at work`,
    takings,
  }));
  let attempt = 0;
  await using server = await startScriptedServer(() =>
    JSON.stringify({ summary: "Renamed it.", changes: { title: `Title ${attempt++}` } }),
  );
  const args = [
    "generate",
    await datasetFolder("shop", { "shop.csv": csv(rows) }),
    "--target",
    "takings",
    "--role",
    "refactor=scripted",
    "--base-url",
    server.baseUrl,
    "--max-repairs",
    "2",
  ];
  const { exitCode, json } = await heldout([...args, "--out", await tempFolder()]);
  expect([exitCode, json.rejected[0].repairs.length]).toEqual([3, 2]);
  expect(server.requests.map(roleOf)).toEqual(["Refactor", "Refactor"]);
});
