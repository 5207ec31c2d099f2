import { join } from "node:path";
import { expect, test } from "vitest";
import { type RateOptions, ratePath } from "../../arena/rating/rate.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

async function rateText(content: string | Uint8Array, options?: RateOptions) {
  return ratePath(join(await writeFiles(await tempFolder(), { "results.csv": content }), "results.csv"), options);
}

const HEAD = "task,contestant,score,direction\n";
const SCORES = `${HEAD}t1,a,0.9,higher
t1,b,0.75,higher
t2,a,-1.5,lower
t2,b,2e-3,lower
t3,a,,lower
t3,b,1000.5,lower
t4,a,,higher
t4,b,,higher
`;
const BATTLES = "model_a,model_b,winner\n";

test("scores follow their direction; a failed run loses, and two tie", async () => {
  const { ratings, tasks, datasets } = await rateText(SCORES);
  expect(ratings).toMatchObject([
    { contestant: "a", points: 2.5, runs: 4, validRate: 0.5, usage: null },
    { contestant: "b", points: 1.5, validRate: 0.75 },
  ]);
  expect(ratings[0]?.elo).toBeCloseTo(1000 + 200 * Math.log10(2.5 / 1.5), 3);
  expect([tasks, datasets]).toEqual([4, 4]);
});

test.each([
  ["semicolons and decimal commas", SCORES.replaceAll(",", ";").replaceAll(".", ",")],
  ["quoted decimal commas", SCORES.replace(/(-?\d+)\.(\d+)/g, '"$1,$2"')],
  ["UTF-16 and tabs", Buffer.from(`\ufeff${SCORES.replaceAll(",", "\t")}`, "utf16le")],
  [
    "capitals and spaces",
    SCORES.replace(/task|score|higher|lower/g, (word) => word.toUpperCase()).replaceAll(",", ", "),
  ],
  ["a title, CRLF and empty rows", `\ufeffMy results\n\n${SCORES.replace("t3", ",,,\n\nt3")}`.replaceAll("\n", "\r\n")],
  ["no direction for a failed run", SCORES.replace("t3,a,,lower", "t3,a,,")],
])("a file with %s rates like the clean one", async (_name, content) => {
  expect(await rateText(content)).toEqual(await rateText(SCORES));
});

test("runs meet only on the same seed, and a dataset groups its tasks", async () => {
  const rows = ["d,t,1,a,5", "d,t,1,b,4", "d,t,2,a,1", "d,t,2,b,2", "d,u,1,a,1", "d,u,1,b,0", "d,u,2,b,9"];
  const report = await rateText(`dataset,task,seed,contestant,score,direction\n${rows.join(",higher\n")},higher\n`);
  expect(report).toMatchObject({ battles: 3, tasks: 2, datasets: 1, ratings: [{ points: 2 }, { points: 1 }] });
});

test("battles take the usual words for a winner, and need tasks for intervals", async () => {
  const rows = ["x,y,model_a", "x,y,Model A", "y,x,MODEL_B", "x,y,Y", "x,y,tie", "x,y,tie (bothbad)"];
  const bare = await rateText(`Model A,Model B,Winner\n${rows.join("\n")}`);
  expect(bare.ratings).toMatchObject([{ contestant: "x", points: 4, low: null }, { points: 2 }]);
  expect(bare.intervalReason).toContain("no task or dataset column");
  const placed = await rateText(`task,${BATTLES}${rows.map((row, index) => `t${index},${row}`).join("\n")}`);
  expect(placed).toMatchObject({ intervalReason: null, datasets: 6, ratings: [{ elo: bare.ratings[0]?.elo }, {}] });
});

const KINDS = `dataset,modality,${HEAD}d,Time Series,t,a,1,higher
d,time_series,t,b,0,higher
d,image,u,a,,higher
d,image,u,b,1,higher
e,image,v,a,0,higher
e,image,v,b,1,higher
`;

test("a modality column gives a table for each, however it is spelt", async () => {
  expect((await rateText(KINDS)).modalities).toMatchObject([
    { modality: "image", ratings: [{ contestant: "b" }, { runs: 2, validRate: 0.5 }] },
    { modality: "time-series", ratings: [{ contestant: "a", runs: 1, validRate: 1 }, {}] },
  ]);
});

test("a task or a whole dataset can be excluded, and the report says so", async () => {
  const withoutTask = await rateText(KINDS, { exclude: ["u"] });
  expect(withoutTask).toMatchObject({ tasks: 2, warnings: ["Rated without u."], ratings: [{ validRate: 1 }, {}] });
  expect(await rateText(KINDS, { exclude: ["d"] })).toMatchObject({ tasks: 1, datasets: 1 });
  await expect(rateText(KINDS, { exclude: ["w"] })).rejects.toMatchObject({ code: "unknown-task" });
  await expect(rateText(KINDS, { exclude: ["d", "v"] })).rejects.toMatchObject({ code: "no-battles" });
});

test.each([
  [`${KINDS}e,text,v,c,1,higher`, "conflicting-modality", "line 8"],
  [`${SCORES}t1,a,0.1,higher`, "repeated-row", "line 10: line 2 already"],
  [`${SCORES}t1,c,0.1,lower`, "conflicting-direction", "line 10"],
  [`${SCORES}t5,a,0.1,up`, "unknown-direction", 'line 10: the direction is "up"'],
  [`${SCORES}t5,A,0.1,lower`, "conflicting-spelling", "line 10"],
  [`${SCORES}t5,,0.1,lower`, "empty-cell", "line 10"],
  ...["NaN", "0x10", "1e999", '"1,234"', "12%"].map((score) => [
    `${SCORES}t5,a,${score},lower`,
    "bad-score",
    "line 10",
  ]),
  [`dataset,${HEAD}d,t,a,1,lower\ne,t,b,2,lower`, "conflicting-dataset", "line 3"],
  [`${BATTLES}x,y,model_a\nx,y,z`, "unknown-winner", 'line 3: the winner is "z"'],
  [`${BATTLES}x,x,tie`, "self-battle", "line 2"],
  [`task,${BATTLES}t,x,y,tie\nt,y,x,tie`, "repeated-row", "line 3"],
  [`${HEAD}t1,a,1,lower\nt2,a,2,lower`, "too-few-contestants", "only for a"],
  [`${HEAD}t1,a,1,lower\nt2,b,2,lower`, "no-battles", "share a task"],
  ["task,contestant,score\nt,a,1", "unknown-results", "task, contestant, score"],
  [`Score,${HEAD}1,t,a,2,lower`, "repeated-column", "score"],
  [HEAD, "no-results", "no rows"],
  ["", "empty-file", "empty"],
])("bad file %#: %j is refused as %s", async (content, code, words) => {
  await expect(rateText(content)).rejects.toMatchObject({
    kind: "input",
    code,
    message: expect.stringContaining(words),
  });
});

test("a path with no results is bad input", async () => {
  const folder = await tempFolder();
  await expect(ratePath(folder)).rejects.toMatchObject({ code: "results-not-found" });
  await expect(ratePath(join(folder, "absent.csv"))).rejects.toMatchObject({ code: "results-not-found" });
});
