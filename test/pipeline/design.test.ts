import { describe, expect, test } from "vitest";
import type { Dataset, Table } from "../../intake/types.ts";
import { builtinDesigner, designByRule } from "../../pipeline/builtin/designer.ts";
import { builtinRefactor } from "../../pipeline/builtin/refactor.ts";
import { fairSplits } from "../../pipeline/builtin/splits.ts";
import { studyOf } from "../../pipeline/study/index.ts";
import { type Random, seededRandom } from "../../runtime/random.ts";
import { noSignal } from "../../verifier/worth/findings.ts";
import { csv, datasetOf, day, rowsOf } from "../support/datasets.ts";
import { build, shared, valuesOf } from "../task/recipes.ts";

type Columns = Parameters<typeof rowsOf>[2];

const tableOf = (columns: Columns, rows = 600) => datasetOf("made", { "rows.csv": csv(rowsOf(rows, "made", columns)) });
const studied = (dataset: Dataset) => studyOf(dataset, dataset.tables.find(({ name }) => name !== "people") as Table);
const upTo = (most: number, random: Random) => Math.floor(random() * (most + 1));
/** A number that stays the same for one entity. */
const traitOf = (entity: number, name: string) => seededRandom(name, entity)();

async function recipeFor(dataset: Dataset, target = "y", metric = "rmse") {
  return (await designByRule(await studied(dataset), { name: "made", targets: [target], metric }, {})).recipe;
}

const withheldFrom = async (dataset: Dataset) => (await recipeFor(dataset)).withheld.map(({ column }) => column).sort();

test("a macro F1 that shows no signal gives way to log loss, unless it was asked for", async () => {
  const dataset = await tableOf((at, random) => ({ u: random(), y: at % 20 > 1 ? "common" : `rare${at % 2}` }));
  const rejected = { recipe: await recipeFor(dataset, "y", "f1_macro"), defects: [noSignal({})] };
  const again = (steering: object) =>
    builtinDesigner.design({ dataset, steering, rejected } as Parameters<typeof builtinDesigner.design>[0]);
  expect(await again({})).toMatchObject({ value: { recipe: { metric: "log_loss" } } });
  expect(await again({ metric: "f1_macro" })).toMatchObject({ ok: false });
});

describe("what the target is tied to is withheld, and no more", () => {
  test.each<[string, (random: Random, y: number) => Record<string, number | string>]>([
    ["its logarithm", (_, y) => ({ p: Math.log(y).toFixed(2) })],
    ["its bins", (_, y) => ({ p: Math.floor(y / 40) })],
    ["a ratio and its base", (r, y) => ((q) => ({ p: (y / q).toPrecision(4), q }))(1 + 9 * r())],
    ["its parts, though a few rows are mistyped", (r, y) => ((p) => ({ p, q: r() < 0.02 ? 0 : y - p }))(y * r())],
  ])("%s", async (_, tied) => {
    const dataset = await tableOf((_, random) => {
      const u = random();
      const y = Math.round(20 + 100 * u + 25 * random());
      return { u, v: random(), ...tied(random, y), y };
    });
    expect(await withheldFrom(dataset)).toEqual(Object.keys(tied(() => 0.5, 1)));
  });

  test("a rate, but not what it is taken over", async () => {
    const dataset = await tableOf((_, random) => {
      const [area, rate] = [30 + upTo(90, random), 5 + 9 * random()];
      return { area, y_per_m2: rate.toFixed(3), y: (area * rate).toFixed(1) };
    });
    expect(await withheldFrom(dataset)).toEqual(["y_per_m2"]);
  });

  test("the items of a score, one reversed and some left blank", async () => {
    const dataset = await tableOf((_, random) => {
      const answers = Array.from({ length: 6 }, () => 1 + upTo(4, random));
      const shown = answers.map((answer, at) => [`q${at}`, random() < 0.04 ? "" : at === 2 ? 6 - answer : answer]);
      return { ...Object.fromEntries(shown), k: 1 + upTo(4, random), y: answers.reduce((a, b) => a + b) };
    });
    expect(await withheldFrom(dataset)).toEqual(["q0", "q1", "q2", "q3", "q4", "q5"]);
  });

  test("the price of the option that was chosen, but not the options' prices", async () => {
    const dataset = await tableOf((_, random) => {
      const [prices, y] = [[random(), random(), random()], upTo(2, random)];
      return { a: prices[0] ?? 0, b: prices[1] ?? 0, c: prices[2] ?? 0, p: prices[y] ?? 0, y: `option ${y}` };
    });
    expect(await withheldFrom(dataset)).toEqual(["p"]);
  });

  test("an amount that is zero for one class", async () => {
    const dataset = await tableOf((_, random) => {
      const y = upTo(1, random);
      return { u: y + 2 * random(), p: y === 0 || random() < 0.1 ? 0 : 50 * random(), y };
    });
    expect(await withheldFrom(dataset)).toEqual(["p"]);
  });

  test("an entity's mean and last year, but not its other traits", async () => {
    const yearly = (firm: number, year: number) => traitOf(firm, "level") + traitOf(firm * 10 + year, "noise");
    const dataset = await tableOf((index) => {
      const [firm, year] = [Math.floor(index / 6), index % 6];
      const p = [0, 1, 2, 3, 4, 5].reduce((total, each) => total + yearly(firm, each) / 6, 0);
      const traits = { u: traitOf(firm, "u"), p, q: 2006 + Math.floor(12 * traitOf(firm, "end")) };
      return { firm: `F${firm}`, year: 2000 + year, ...traits, y: yearly(firm, year) };
    });
    expect(await withheldFrom(dataset)).toEqual(["p", "q"]);
  });

  test("what is dated after the target, but not the year of a price level", async () => {
    const rows = rowsOf(600, "dated", (_, r) => ({ u_1995: r(), v_1996: r(), p_1997: r(), w: r(), y: r() }));
    const card = "# Trees\n\n- `y`: growth during 1996\n- `w`: price of the seedling in 2010 dollars\n";
    const { withheld } = await recipeFor(await datasetOf("made", { "rows.csv": csv(rows), "README.md": card }));
    expect(withheld.filter(({ reason }) => reason.includes("later year"))).toMatchObject([{ column: "p_1997" }]);
  });

  test("a count that is a part of the target, but not another that is named like it", async () => {
    const dataset = await tableOf((_, random) => {
      const ncalls = upTo(6, random);
      return { u: random(), nfcalls: random() < 0.3 ? upTo(ncalls, random) : 0, nxcalls: upTo(3, random), ncalls };
    });
    const { withheld } = await recipeFor(dataset, "ncalls");
    expect(withheld.filter(({ reason }) => reason.includes("a part")).map(({ column }) => column)).toEqual(["nfcalls"]);
  });

  test("a year of death in a side table of a forecast", async () => {
    const people = rowsOf(40, "people", (i, r) => ({
      person_id: `P${i}`,
      p: 2012 + upTo(9, r),
      q: 1940 + upTo(30, r),
    }));
    const rows = rowsOf(480, "years", (i, r) => ({ person_id: `P${i % 40}`, year: 2000 + Math.floor(i / 40), y: r() }));
    const recipe = await recipeFor(await datasetOf("made", { "rows.csv": csv(rows), "people.csv": csv(people) }));
    expect(recipe.sideTables.flatMap(({ withheld }) => withheld.map(({ column }) => column))).toEqual(["p"]);
  });
});

describe("splits", () => {
  const splitsOf = async (dataset: Dataset) => fairSplits(await studied(dataset), ["y"]).map(({ split }) => split);

  test("a panel is split by later times or by new entities, whatever they are called", async () => {
    const dataset = await tableOf((i, r) => ({ k: `K${i % 30}`, t: 1990 + Math.floor(i / 30), u: r(), y: r() }));
    expect(await splitsOf(dataset)).toEqual([
      { kind: "time", column: "t" },
      { kind: "group", column: "k" },
    ]);
  });

  test("what never changes for an entity is not forecast", async () => {
    const dataset = await tableOf((i, r) => ({ patient: `K${i % 60}`, date: day(i), u: r(), y: traitOf(i % 60, "y") }));
    expect(await splitsOf(dataset)).toEqual([{ kind: "group", column: "patient" }]);
  });

  test.each<[string, Columns]>([
    ["is the start of an id", (i) => ({ sample: `s${Math.floor(i / 6)}_${i % 6}` })],
    ["is the hundreds of a number", (i) => ({ sample_id: 100 * (1 + Math.floor(i / 6)) + (i % 6) })],
    ["has no id at all", (i) => ({ age: 20 + Math.floor(30 * traitOf(Math.floor(i / 6), "age")) + (i % 6) })],
  ])("a subject that %s stays on one side", async (_, key) => {
    const dataset = await tableOf((index, random) => {
      const subject = Math.floor(index / 6);
      const school = Math.floor(20 * traitOf(subject, "school"));
      // The whole part of the target names the subject, so that the test can tell.
      return { ...key(index, random), u: school, v: random(), y: Math.floor(1e6 * traitOf(subject, "y")) + random() };
    });
    const { train, test } = await build(dataset, await recipeFor(dataset));
    const [trained, tested] = [train, test].map((rows) => rows.map(({ y }) => ({ y: `${Math.floor(Number(y))}` })));
    expect(shared(trained ?? [], tested ?? [], "y")).toEqual([]);
    expect(Object.keys(train[0] ?? {}).filter((name) => /sample|origin|block/.test(name))).toEqual([]);
  });

  test("a forecast is by the time of day, and not by the day beside it", async () => {
    const dataset = await tableOf((i, r) => ({ date: day(i >> 3), time: `${day(i >> 3)} 1${i % 8}:00:00`, y: r() }));
    expect(await recipeFor(dataset)).toMatchObject({ split: { kind: "time", column: "time" }, withheld: [] });
  });

  test.each<[string, Columns, string]>([
    ["Year of construction", (i, r) => ({ k: 1920 + ((7 * i) % 70), y: r() }), "random"],
    ["Year of birth", (i, r) => ({ k: 1920 + Math.floor(i / 12), month: 1 + (i % 12), y: r() }), "time"],
    [
      "Number of wards in the town",
      (i, r) => ({ k: 1 + Math.floor(i / 10), y: (Math.floor(i / 10) % 2) + 9 * r() }),
      "random",
    ],
    ["Age class", (i, r) => ({ k: Math.floor(i / 10), u: r(), y: Math.sin(i / 60) + r() / 50 }), "random"],
  ])("%s", async (line, columns, kind) => {
    const card = `# Made\n\n- \`k\`: ${line}\n`;
    const dataset = await datasetOf("made", { "rows.csv": csv(rowsOf(600, "made", columns)), "README.md": card });
    expect((await splitsOf(dataset))[0]?.kind).toBe(kind);
  });

  test("the hundreds of a row's number are no subject", async () => {
    const rownames = (i: number) => 100 * (1 + Math.floor(i / 6)) + (i % 6);
    const dataset = await tableOf((i, r) => ({ rownames: rownames(i), y: traitOf(Math.floor(i / 6), "y") + r() }));
    expect(await splitsOf(dataset)).toEqual([{ kind: "random" }]);
  });

  test("an age that the file is sorted by is no entity", async () => {
    const rows = rowsOf(600, "ages", (i, r) => ({ u: r(), v: r(), mage: 15 + Math.floor(i / 20), y: i / 600 + r() }));
    const card = "# Births\n\n- `mage`: Mother's age in years\n- `y`: Weight of the baby\n";
    expect(await splitsOf(await datasetOf("made", { "rows.csv": csv(rows), "README.md": card }))).toEqual([
      { kind: "random" },
    ]);
  });

  test("a series with no time is split in its order, and a file sorted by size is not", async () => {
    let level = 0;
    const series = await tableOf((_, random) => {
      level += random() - 0.5;
      return { u: random(), y: level };
    });
    const sorted = await tableOf((index, random) => ({ u: index + 90 * random(), y: index + 90 * random() }));
    expect(await splitsOf(series)).toEqual([{ kind: "time", column: "step" }]);
    expect(await splitsOf(sorted)).toEqual([{ kind: "random" }]);
  });

  test("rows that are like their neighbours, under a card that speaks of no time, are held out in stretches", async () => {
    const rows = rowsOf(600, "plots", (index, random) => ({ u: random(), y: Math.sin(index / 20) + random() / 50 }));
    const stretchOf = (u: number) => `${Math.floor(rows.findIndex((row) => row.u === u) / 12)}`;
    const plots = await datasetOf("made", { "rows.csv": csv(rows), "README.md": "# Soil\n\nPlots along a river." });
    const { description, train, test } = await build(plots, await recipeFor(plots));
    expect(description).toContain("a stretch of consecutive source rows");
    const [trained, tested] = [train, test].map((each) => each.map(({ u }) => ({ u: stretchOf(Number(u)) })));
    expect([shared(trained ?? [], tested ?? [], "u"), Object.keys(test[0] ?? {})]).toEqual([[], ["id", "u", "y"]]);
  });

  test("a date is not later than the season that it falls in", async () => {
    const dataset = await tableOf((i, r) => {
      const year = 1990 + Math.floor(i / 24);
      return { year, date: `${year + 1}-03-${String(1 + (i % 24)).padStart(2, "0")}`, y: r() };
    });
    expect(await recipeFor(dataset)).toMatchObject({ split: { kind: "time", column: "date" }, withheld: [] });
  });
});

describe("a repair that withholds", () => {
  async function without(column: string, steering = {}) {
    const dataset = await tableOf((i, r) => ((age) => ({ date: day(i), age, u: r(), price: age + r() / 9 }))(r()));
    const recipe = { ...(await recipeFor(dataset, "price")), sharedDraw: true as const };
    const repair = { kind: "withhold" as const, columns: [column] };
    const defects = [{ code: "leak", message: "", fix: "", columns: [column], figures: {}, repair }];
    const request = { dataset, steering, node: "", journalFolder: "", recipe, defects, warnings: [] };
    return (await builtinRefactor.repair(request)).ok;
  }

  test("never takes a forecast's clock", async () => expect(await without("date")).toBe(false));

  test("takes the main input only from a target that was asked for", async () => {
    const outcomes = [await without("age"), await without("age", { targets: ["price"] }), await without("u")];
    expect(outcomes).toEqual([false, true, true]);
  });
});

describe("a publisher's own test set", () => {
  const inFiles = (columns: Columns) => {
    const rows = rowsOf(1000, "given", columns);
    return datasetOf("made", { "train.csv": csv(rows.slice(0, 700)), "test.csv": csv(rows.slice(700)) });
  };
  const plain: Columns = (index, random) => ({ u: random(), v: random(), y: Number(index >= 700) + random() / 2 });

  test("is kept, in a smaller task too, and the description says so", async () => {
    const dataset = await inFiles(plain);
    const recipe = await recipeFor(dataset);
    const whole = await build(dataset, recipe);
    const small = await build(dataset, recipe, { maxRows: 400 });
    expect([whole.train.length, whole.test.length, small.train.length + small.test.length]).toEqual([700, 300, 400]);
    for (const { train, test } of [whole, small])
      expect([train.every(({ y }) => Number(y) < 1), test.every(({ y }) => Number(y) >= 1)]).toEqual([true, true]);
    expect(whole.description).toContain("the part that the publisher set aside");
    expect(whole.description).not.toContain("at random");
  });

  test("is not claimed for test rows that a query has marked", async () => {
    const dataset = await inFiles(plain);
    const recipe = await recipeFor(dataset);
    const sql = `SELECT u, v, y, u > 0.7 AS late FROM ${dataset.tables[0].name}`;
    const split = { kind: "random", given: { column: "late", test: ["true"] } };
    const { description } = await build(dataset, { ...recipe, source: { kind: "query", sql }, split, withheld: [] });
    expect(description).toContain("the part that the task's designer set aside");
  });

  test("is not kept if it shares its subjects with training", async () => {
    const dataset = await inFiles((index, random) => ({ patient: `P${index % 50}`, ...plain(index, random) }));
    expect((await recipeFor(dataset)).split).toEqual({ kind: "group", column: "patient" });
  });

  test("is given up when a gate finds it unlike the training rows", async () => {
    const dataset = await inFiles(plain);
    const defects = [{ code: "columns-unlike", message: "", fix: "", columns: ["u"], figures: {} }];
    const request = { dataset, steering: {}, node: "", journalFolder: "", defects, warnings: [] };
    const answer = await builtinRefactor.repair({ ...request, recipe: await recipeFor(dataset) });
    expect(answer.ok && answer.value.recipe.split).toEqual({ kind: "random" });
  });
});

describe("descriptions", () => {
  test("a smaller task's story is left as written, and its own size is stated apart", async () => {
    const dataset = await tableOf((_, random) => ({ u: random(), y: random() }), 2000);
    const story = "Prices of 2,000 used cars, sold in 2000 across ten towns.";
    const recipe = { ...(await recipeFor(dataset)), description: { title: "Cars", story } };
    const { description } = await build(dataset, recipe, { maxRows: 500 });
    expect(description).toContain(story);
    expect(description).toContain("This task has 500 of the source's 2,000 rows.");
  });

  test.each([
    ["rows", "The source says this of its own data:\n\n> Hauls of one boat."],
    ["row", 'The data comes from the dataset "made".'],
  ])("from the page of %s, only what is true of the table is published", async (topic, story) => {
    const dataset = await datasetOf("made", {
      "rows.csv": csv(rowsOf(200, "made", (index, random) => ({ wet: index % 2, y: random() }))),
      "README.md": `${topic}| R Documentation\n---|---\n\n## Hauls\n\nHauls of one boat.\n\nThe other table has drifted away from this one over the years.\n\n- wet: 1=yes, 2=no\n- y: the catch`,
    });
    const { description } = await recipeFor(dataset);
    expect(description.columns).toEqual([{ name: "y", meaning: "the catch" }]);
    expect(description.story.split(/\n\n(?=The meanings)/)).toEqual([story, expect.stringContaining("not checked")]);
  });

  test("text without spaces makes a text task", async () => {
    const letters = [..."この映画はとても面白かったが少し長すぎると思いました"];
    const dataset = await tableOf((index, random) => {
      const text = Array.from({ length: 20 }, () => letters[upTo(letters.length - 1, random)]).join("");
      return { text, y: index % 2 };
    });
    const { task, train } = await build(dataset, await recipeFor(dataset, "y", "accuracy"));
    expect([task.spec.modality, valuesOf(train, "text").size]).toEqual(["text", train.length]);
  });
});

test("a wide table of noise is studied on fewer rows, and shows nothing", async () => {
  const row: Columns = (_, r) => Object.fromEntries(Array.from({ length: 150 }, (_, at) => [`g${at}`, upTo(2, r)]));
  const { structure } = await studied(await tableOf(row, 3200));
  expect([structure.sample.rows, structure.derived, structure.entities]).toEqual([2800, [], []]);
});
