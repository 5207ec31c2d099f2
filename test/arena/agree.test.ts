import { join } from "node:path";
import { expect, test } from "vitest";
import { type AgreeOptions, agree } from "../../api/agree.ts";
import { rate } from "../../api/rate.ts";
import { FORMATS } from "../../arena/rating/formats/index.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

async function agreeOn(files: Record<string, string>, options?: AgreeOptions) {
  const folder = await writeFiles(await tempFolder(), files);
  return agree(
    Object.keys(files).map((name) => join(folder, name)),
    options,
  );
}

const agreeText = (content: string, options?: AgreeOptions) => agreeOn({ "ratings.csv": content }, options);
const near = (value: number) => expect.closeTo(value, 9);

const WIDE = "contestant,Real,Made\np,1.5,2.5\nq,2.5,2.5\nr,3.5,5.5\ns,4.5,3.5\n";
const LONG = `set,contestant,elo
Real,s,4.5\nReal,p,1.5\nReal,q,2.5\nReal,r,3.5\nMade,P,2.5\nmade,q,2.5\nMade,r,5.5\nMade,s,3.5`;

test("gives the statistics worked by hand, ties included", async () => {
  // Sums of squares 5 and 6, and of products 3. The means differ by a half, and the differences are −1, 0, −2 and 1.
  const margin = 1.96 * Math.sqrt(5 / 3);
  expect((await agreeText(WIDE, { top: [1, 2, 3, 4] })).pairs).toEqual([
    {
      a: "Real",
      b: "Made",
      contestants: 4,
      pearson: near(3 / Math.sqrt(30)),
      r2: near(0.3),
      spearman: near(3.5 / Math.sqrt(5 * 4.5)),
      kendallTauB: near(3 / Math.sqrt(6 * 5)),
      ccc: near(6 / (5 + 6 + 4 * 0.25)),
      blandAltman: { bias: -0.5, low: near(-0.5 - margin), high: near(-0.5 + margin) },
      topK: [0, 1, near(2.5 / 3), null].map((overlap, index) => ({ k: index + 1, overlap })),
      reasons: ["The top 4 of 4 contestants is all of them."],
    },
  ]);
});

test("gives alpha and ICC(2,1) for Shrout and Fleiss's six targets and four judges", async () => {
  const rows = ["a,9,2,5,8", "b,6,1,3,2", "c,8,4,6,8", "d,7,1,2,6", "e,10,5,6,9", "f,6,2,4,7"];
  const { cronbachAlpha, icc21, pairs } = await agreeText(`target,w,x,y,z\n${rows.join("\n")}`);
  expect([cronbachAlpha, icc21, pairs.length]).toEqual([expect.closeTo(0.909, 3), expect.closeTo(0.29, 3), 6]);
});

test.each([
  ["one row for each rating", LONG],
  ["other names for a long table's columns", LONG.replace("set,contestant,elo", "Suite,Model,Points")],
  ["semicolons and decimal commas", WIDE.replaceAll(",", ";").replaceAll(".", ",")],
  ["a title and empty rows", `My ratings\n\n${WIDE.replace("q,", ",,\nq,")}`],
  ["no name for the contestants' column", WIDE.replace("contestant", "")],
  ["row numbers", ",model,Real,Made\n0,p,1.5,2.5\n1,q,2.5,2.5\n2,r,3.5,5.5\n3,s,4.5,3.5"],
  ["a contestant with no rating", `${WIDE}t,N/A,\n`],
])("a file with %s agrees like the clean one", async (_name, content) => {
  expect(await agreeText(content)).toEqual(await agreeText(WIDE));
});

test("ranks and words are not taken for sets, and that is said", async () => {
  const { sets, warnings } = await agreeText("rank,model,maker,x,y\n1,p,one,3,3\n2,q,one,2,1\n3,r,two,1,2");
  expect(sets.map(({ name }) => name)).toEqual(["x", "y"]);
  expect(warnings).toEqual([expect.stringContaining("not read as ratings: rank, maker")]);
});

test("each pair is taken over the contestants that it shares", async () => {
  const { pairs, contestants, warnings } = await agreeText("model,x,y,z\np,1,1,1\nq,2,2,2\nr,3,3,3\ns,4,0,");
  expect(pairs).toMatchObject([{ contestants: 4 }, { contestants: 3, pearson: 1 }, { contestants: 3, ccc: 1 }]);
  expect([contestants, warnings[0]]).toEqual([3, "z has no rating for s."]);
});

test.each([
  ["model,x,y\np,1,0.1\nq,2,0.1\nr,3,0.1", "y rates all the shared contestants alike"],
  ["model,x,y\np,1,2\nq,2,1", "x, y share 2"],
  ["model,x,y\np,1,\nq,,1", "x, y share 0"],
])("%j gives nulls with a reason", async (content, words) => {
  const reasons = [expect.stringContaining(words)];
  const pair = { pearson: null, r2: null, spearman: null, kendallTauB: null, ccc: null, reasons };
  expect(await agreeText(content)).toMatchObject({ pairs: [pair], cronbachAlpha: null, icc21: null, reasons });
});

test("sets that mirror each other have no alpha", async () => {
  expect(await agreeText("model,x,y\np,0.1,0.7\nq,0.3,0.5\nr,0.6,0.2")).toMatchObject({
    pairs: [{ pearson: near(-1) }],
    cronbachAlpha: null,
    reasons: [expect.stringContaining("cancel out")],
  });
});

test("scores, and both files that rate makes of them, stand for the same ratings", async () => {
  const rows = Object.entries({ "t,text": [3, 2, 1], "u,text": [3, 1, 2], "v,image": [1, 3, 2] }).flatMap(
    ([task, scores]) => ["=p", "q", "r"].map((name, index) => `${task},${name},${scores[index]},higher`),
  );
  const scores = `task,modality,contestant,score,direction\n${rows.join("\n")}`;
  const report = await rate(join(await writeFiles(await tempFolder(), { "scores.csv": scores }), "scores.csv"));
  const files = { "scores.csv": scores, "a.csv": FORMATS.csv.write(report), "b.json": FORMATS.json.write(report) };
  expect(await agreeOn(files)).toMatchObject({ contestants: 3, pairs: [{ ccc: 1 }, { ccc: 1 }, { ccc: 1 }] });
  for (const [name, content] of Object.entries(files)) {
    expect((await agreeOn({ [name]: content })).pairs).toMatchObject([{ a: "image", b: "text", contestants: 3 }]);
  }
});

test.each([
  [`${WIDE}t,1O,2`, "bad-rating", 'line 6: the rating "1O"'],
  [`${WIDE}t,1e200,2`, "bad-rating", "line 6"],
  [`${WIDE}P,1,2`, "repeated-row", "line 2 already rates P"],
  [`${LONG}\nMade,s,1`, "repeated-row", "line 10"],
  [`${LONG}\n,s,1`, "empty-cell", "line 10"],
  [`${WIDE},1,2`, "empty-cell", "line 6"],
  ["model,elo\np,1\nq,2", "too-few-sets", "only"],
  ["set,p,q,r\nx,1,2,3\ny,3,2,1", "unknown-ratings", "no column of contestants"],
  ["model,x,y\n", "no-results", "no rows"],
])("bad file %# is refused", async (content, code, words) => {
  await expect(agreeText(content)).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
});
