import { describe, expect, test } from "vitest";
import type { Dataset } from "../../intake/types.ts";
import { builtinBrainstormer } from "../../pipeline/builtin/brainstormer.ts";
import { designByRule } from "../../pipeline/builtin/designer.ts";
import { tryRecipe } from "../../pipeline/builtin/trial.ts";
import { findingsForDesign, findingsForIdeas } from "../../pipeline/prompts/study.ts";
import type { Steering } from "../../pipeline/steering.ts";
import { studyOf } from "../../pipeline/study/index.ts";
import { meaningsOf } from "../../pipeline/study/meanings.ts";
import { csv, datasetOf, day, rowsOf } from "../support/datasets.ts";

type Columns = Parameters<typeof rowsOf>[2];

const tableOf = (columns: Columns, card?: string) =>
  datasetOf("sample", { "rows.csv": csv(rowsOf(600, "sample", columns)), ...(card && { "README.md": card }) });
const request = (dataset: Dataset, steering: Steering = {}) => ({ dataset, steering, maxTasks: 3 });
const brainstorm = (dataset: Dataset, steering?: Steering) =>
  builtinBrainstormer.brainstorm(request(dataset, steering));

async function proposed(dataset: Dataset, steering?: Steering) {
  const answer = await brainstorm(dataset, steering);
  return answer.ok ? answer.value.map(({ name }) => name).sort() : answer.defect.code;
}

/** Two measurements, and the columns that `from` makes of a value that they half explain. */
const around =
  (from: (value: number, index: number, random: () => number) => object): Columns =>
  (index, random) => {
    const [width, depth] = [random(), random()];
    return { width, ...from(width + depth + random(), index, random), depth };
  };

/** The same, with inputs that nobody would take for outcomes. */
const amongTraits =
  (from: Parameters<typeof around>[0]): Columns =>
  (index, random) => {
    const [age, sex] = [Math.round(20 + 40 * random()), random() < 0.5 ? "f" : "m"];
    return { age, ...from(age / 40 + Number(sex === "f") / 2 + random(), index, random), sex };
  };

describe("the targets", () => {
  test.each<[string, Columns, string | undefined, string[] | string]>([
    ["not the last column, for want of anything better", around(() => ({})), undefined, "no-target"],
    ["a column named as the answer", around((_, i) => ({ Class: i % 3 })), undefined, ["Class"]],
    ["an outcome, wherever it stands", around((v) => ({ Survived: Number(v > 1.5) })), undefined, ["Survived"]],
    [
      "an outcome by its line",
      amongTraits((v) => ({ v7: v })),
      "- v7: sale price of the house, the response\n- age: of the seller\n- sex: of the seller",
      ["v7"],
    ],
    [
      "a usual target that ends a table with no card",
      (_, random) => {
        const calls = Math.floor(30 * random());
        return {
          age: Math.floor(70 * random()),
          paperless: Number(random() > 0.5),
          calls,
          churn: Number(calls + 30 * random() > 35),
        };
      },
      undefined,
      ["churn"],
    ],
    [
      "a usual target amid many columns, under a card that describes none",
      amongTraits((v, _, r) => ({ Deck_SF: r() < 0.5 ? 0 : r(), Sale_Price: v, Total_Floor_SF: r(), Latitude: r() })),
      "# Houses\n\nProperties in one town.",
      ["Sale_Price"],
    ],
    ["not an outcome without signal", around((_, __, r) => ({ price: r() })), undefined, "no-target"],
    [
      "one of two forms of an outcome",
      amongTraits((v) => ({ wage: Math.exp(v), wage2: v })),
      undefined,
      [expect.stringMatching(/^wage/)],
    ],
    ["what the card would predict", around(() => ({})), "The aim is to predict depth from width.", ["depth"]],
    ["each target that the card lists", around((v) => ({ price: v })), "Targets: width, depth", ["depth", "width"]],
    ["no trait", around((v) => ({ age: Math.round(20 * v), sex: v > 1.5 ? "f" : "m" })), undefined, "no-target"],
    ["no small count, for being the only one", around((v) => ({ rooms: Math.round(2 * v) })), undefined, "no-target"],
    ["no survey weight", around((v) => ({ w: v })), "- w: the sampling weight", "no-target"],
    ["no censored time", around((v) => ({ t: v })), "- t: days until death\n\nSome are censored.", "no-target"],
    [
      "what a short title ends in",
      amongTraits((v) => ({ haze: v })),
      "# Harbour haze\n\nReadings of one station.",
      ["haze"],
    ],
    [
      "not a price of which only the day is left",
      (i) => ({ date: day(i), open: i, high: i + 2, low: i - 2, mid: i + 0.5, price: i + 1 }),
      undefined,
      "no-target",
    ],
    ["no coordinate", around((v, _, r) => ({ x: r(), y: v })), undefined, "no-target"],
    ["a likely outcome among measurements", around((price) => ({ price })), undefined, ["price"]],
    ["no key or date", (index) => ({ id: index, seen: day(index) }), undefined, "no-target"],
  ])("are %s", async (_, columns, card, names) => {
    expect(await proposed(await tableOf(columns, card))).toEqual(names);
  });

  test("are not settled by what a card names in passing", async () => {
    const card = "The aim is to predict which of the houses stood, if they had a room upstairs.";
    const columns = around((v) => ({ rooms: Math.round(4 * v), Survived: Number(v > 1.5) }));
    expect(await proposed(await tableOf(columns, card))).toEqual(["Survived"]);
  });

  test("are the only classes, if a lookup table names them", async () => {
    const rows = rowsOf(
      600,
      "sample",
      around((v, i, r) => ({ row_id: i, mass: r(), height: r(), species_id: Math.ceil(v) })),
    );
    const species = ["finch", "wren", "lark"].map((name, at) => ({ id: at + 1, name }));
    const dataset = await datasetOf("birds", { "birds.csv": csv(rows), "species.csv": csv(species) });
    expect(await proposed(dataset)).toEqual(["species_id"]);
  });

  test("are left to the user, with the likeliest columns, if none is clear", async () => {
    const { defect } = await brainstorm(await tableOf(around(() => ({}))));
    expect(defect.message).toMatch(/likeliest columns are `(depth|width)`, `(depth|width)`/);
    expect(defect.fix).toContain("--target");
  });

  test("are taken from the larger of two tables that have them", async () => {
    const hours = rowsOf(900, "hours", (index, random) => {
      const staff = 1 + Math.floor(5 * random());
      return { hour: index % 24, staff, sales: staff + 5 * random() };
    });
    const days = rowsOf(300, "days", (_, r) => ({ rain: r(), sales: 30 * r() }));
    const dataset = await datasetOf("shop", { "hours.csv": csv(hours), "days.csv": csv(days) });
    expect(await brainstorm(dataset)).toMatchObject({ value: [{ table: "hours", targets: ["sales"] }] });
  });

  test("follow a goal, and not to its features", async () => {
    const dataset = await tableOf(around((price) => ({ price })));
    expect(await proposed(dataset, { goal: "Estimate width using depth and price" })).toEqual(["width"]);
  });

  test.each([
    [1500, ["sales", "sales new groups"]],
    [600, ["sales"]],
  ])("of a panel of %i rows are %j", async (count, names) => {
    const panel = amongTraits((sales, i) => ({ firm: `F${Math.floor(i / 15)}`, year: 2000 + (i % 15), sales }));
    expect(await proposed(await datasetOf("sample", { "rows.csv": csv(rowsOf(count, "sample", panel)) }))).toEqual(
      names,
    );
  });

  test("are not a tag for each token, which a set of labels would lose the order of", async () => {
    const rows = Array.from({ length: 50 }, (_, i) =>
      JSON.stringify({ words: ["a", "b", `w${i}`], tags: ["O", "O", `T${i % 3}`] }),
    );
    const dataset = await datasetOf("tagged", { "rows.jsonl": rows.join("\n") });
    expect(await proposed(dataset, { targets: ["tags"] })).toBe("sequence-target");
  });
});

test.each<[string, Columns, string?]>([
  ["roc_auc", (i) => ({ label: i % 2 ? "yes" : "no" })],
  ["accuracy", (i) => ({ label: i % 7 })],
  ["f1_macro", (i) => ({ label: i % 20 > 1 ? "common" : `rare${i % 2}` })],
  ["qwk", (i) => ({ label: 1 + (i % 5) }), "- label: agreement, on a scale of 1 to 5"],
  ["rmse", (i) => ({ label: i % 5 }), "- label: number of visits"],
  ["rmsle", (_, random) => ({ label: 1 / (random() + 0.001) })],
  ["mae", (_, random) => ({ label: 1 / (random() + 0.001) - 5 })],
])("the metric is %s", async (metric, target, card) => {
  const dataset = await tableOf((i, r) => ({ width: r(), ...target(i, r) }), card);
  expect(await brainstorm(dataset, { targets: ["label"] })).toMatchObject({ value: [{ metric }] });
});

test("a trial is blind to a signal that only the task's test rows have", async () => {
  const skillOf = async (tested: (value: number) => number) => {
    const dataset = await tableOf(around((value, i) => ({ date: day(i), price: i < 480 ? value : tested(value) })));
    const study = await studyOf(dataset, dataset.tables[0]);
    const { recipe } = await designByRule(
      study,
      { name: "price", targets: ["price"], metric: "rmse" },
      { time: ["date"] },
    );
    return tryRecipe({ ...recipe, withheld: [] }, request(dataset));
  };
  const [honest, reversed] = [await skillOf((value) => value), await skillOf((value) => 100 - 50 * value)];
  expect(honest).toMatchObject({ verdict: "promising" });
  expect(reversed.skill).toBeCloseTo(honest.skill, 1);
});

test("a yes or no that tells when the target is zero is withheld", async () => {
  const dataset = await tableOf(around((v, i) => ({ member: i % 3 ? "yes" : "no", spend: i % 3 && i % 20 ? v : 0 })));
  const study = await studyOf(dataset, dataset.tables[0]);
  const { recipe } = await designByRule(study, { name: "spend", targets: ["spend"], metric: "rmse" }, {});
  expect(recipe.withheld).toContainEqual({ column: "member", reason: expect.stringContaining("is zero") });
});

test("a column that is much like the target stays where the card lists the target, and goes where it is guessed", async () => {
  const columns = around((v, _, r) => ({ temp_min: v + r() / 2, temp_max: v + 2 }));
  const withheld = async (card: string) => {
    const dataset = await tableOf(
      columns,
      `- temp_min: lowest temperature\n- temp_max: highest temperature\n\n${card}`,
    );
    const proposal = { name: "high", targets: ["temp_max"], metric: "rmse" };
    const { recipe } = await designByRule(await studyOf(dataset, dataset.tables[0]), proposal, {});
    return recipe.withheld.map(({ column }) => column);
  };
  expect(await withheld("")).toContain("temp_min");
  expect(await withheld("Target: temp_max")).toEqual([]);
});

test("roles are read from names, and from what the card says outright", async () => {
  const dataset = await tableOf(
    (i, r) => ({ inmate_id: i % 60, ethnic_origin: "abc"[i % 3], reoffended: Number(r() < 0.3), talk: r() }),
    "The length of the talk is not known before the decision.",
  );
  const meanings = meaningsOf(dataset, dataset.tables[0]);
  expect(["inmate_id", "ethnic_origin"].map((name) => meanings.get(name)?.role)).toEqual(["entity", "trait"]);
  expect([meanings.get("talk")?.flags.after, meanings.get("ethnic_origin")?.flags.after].map(Math.round)).toEqual([
    1, 0,
  ]);
});

test("a model is told the roles, what is computed, and what rules would do", async () => {
  const dataset = await tableOf(around((v, i) => ({ patient_id: Math.floor(i / 6), cost: v, cents: 100 * v })));
  const study = await studyOf(dataset, dataset.tables[0]);
  const proposal = { name: "cost", targets: ["cost"] };
  const ideas = findingsForIdeas(study, [{ proposal, trial: { verdict: "promising", skill: 0.5 } }]);
  expect(ideas).toMatch(/Role entity: patient_id[\s\S]*cents from cost[\s\S]*cost can be learnt/);
  expect(findingsForDesign(study, proposal, {})).toMatch(/best first: group patient_id[\s\S]*would withhold: .*cents/);
});

test("a number that is all that a table says of each file is its target", async () => {
  const rows = rowsOf(24, "clips", (index, random) => ({ file: `${index}.mp4`, speed: random() }));
  const clips = Object.fromEntries(rows.map(({ file }) => [`clips/${file}`, `clip ${file}`]));
  expect(await proposed(await datasetOf("sample", { ...clips, "list.csv": csv(rows) }))).toEqual(["speed"]);
});

test("a survey's weight is read as one", async () => {
  const dataset = await tableOf(
    around((wt) => ({ wt })),
    "# Survey\n\n- `wt`: household weight\n",
  );
  expect(dataset.tables.map((table) => meaningsOf(dataset, table).get("wt")?.role)).toEqual(["weight"]);
});
