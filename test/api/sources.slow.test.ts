import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { generate } from "../../api/generate.ts";
import { rebuild } from "../../api/rebuild.ts";
import { startHubs, TOKEN } from "../intake/hubs.ts";
import { csv, shopRows } from "../support/datasets.ts";
import { writeFiles } from "../support/folders.ts";

afterEach(() => void vi.unstubAllEnvs());

async function startShop() {
  const rows = shopRows(400).map(({ cash, card, ...row }) => row);
  const files = { "README.md": "---\nlicense: mit\n---\nA shop's days.\n", "train.csv": csv(rows) };
  const hubs = await startHubs({
    repos: { "ann/shop": { commits: { c1: files }, cardData: { license: "mit" } } },
    kaggle: { "ann/closed": { versions: [files], facts: { licenseName: "CC BY-NC-SA 4.0" } } },
  });
  const none = { HF_TOKEN: "", HUGGING_FACE_HUB_TOKEN: "", HF_TOKEN_PATH: "" };
  for (const [name, value] of Object.entries({ ...hubs.env, ...none, KAGGLE_API_TOKEN: TOKEN }))
    vi.stubEnv(name, value);
  return { ...hubs, options: { out: join(hubs.home, "tasks"), cache: hubs.cache, workers: 1, calibrationSteps: 0 } };
}

test("a list gives tasks that know their origin, resume offline, and rebuild once the cache is gone", async () => {
  const { home, hub, store, cache, options } = await startShop();
  const lines = [
    "kaggle:ann/closed",
    "hf:nobody",
    "hf:ann/shop",
    "hf:ann/shop@main",
    `${store.url}/a.csv?token=5ecre7`,
    "absent.csv",
  ];
  await writeFiles(home, { "list.txt": lines.join("\n") });
  const settings = { ...options, from: join(home, "list.txt"), licences: ["MIT"] };
  const result = await generate([], settings);
  expect(result.tasks).toMatchObject([{ id: "shop-takings", dataset: "shop", licence: "mit" }]);
  expect(result.rejected.map(({ defects }) => defects[0]?.code)).toEqual([
    "licence-not-allowed",
    "bad-address",
    "licence-not-allowed",
    "no-dataset",
  ]);
  expect(JSON.stringify(result)).not.toContain("5ecre7");

  const task = join(options.out, "shop-takings");
  const [spec, description] = [
    await readFile(join(task, "task.json"), "utf8"),
    await readFile(join(task, "public/description.md"), "utf8"),
  ];
  const url = "https://huggingface.co/datasets/ann/shop";
  expect(JSON.parse(spec).source).toMatchObject({
    credit: "ann, on Hugging Face",
    origin: { address: "hf:ann/shop@c1", url, revision: "c1" },
  });
  for (const words of ["A shop's days.", "Licence: mit", `${url}, revision c1`]) expect(description).toContain(words);

  hub.seen.length = 0;
  expect((await generate("hf:ann/shop", options)).tasks).toEqual(result.tasks);
  expect(hub.seen).toEqual([]);

  await rm(cache, { recursive: true });
  expect((await rebuild(task, { cache: join(home, "elsewhere"), workers: 1 })).results).toMatchObject([
    { verdict: "verified" },
  ]);
  expect(await readFile(join(task, "task.json"), "utf8")).toBe(spec);
});

test("a wrong token stops a list at its first dataset", async () => {
  const { hub, options } = await startShop();
  vi.stubEnv("HF_TOKEN", "hf_wrong");
  await expect(generate(["hf:ann/shop", "hf:ann/other"], options)).rejects.toMatchObject({ code: "bad-credential" });
  expect(hub.seen).toHaveLength(1);
});
