import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { crc32, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { seededRandom, shuffled } from "../../runtime/random.ts";
import { literal, openDatabase } from "../../runtime/sql.ts";
import { loadTask } from "../../task/load.ts";
import { openGateContext } from "../../verifier/context.ts";
import type { GateResult } from "../../verifier/gate.ts";
import { leakGate } from "../../verifier/leaks/index.ts";
import { zipOf } from "../intake/support.ts";
import { sharedExecutor } from "../support/executor.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { wave } from "../support/media.ts";
import { python } from "../support/python.ts";
import { type HandWrittenTask, writeTask } from "../support/tasks.ts";
import { bell, runGate, taskWith } from "./fixtures.ts";

type Row = HandWrittenTask["train"][number] & { id: number | string; y: number };
type Files = Record<string, string | Uint8Array>;

interface Case {
  /** Classes 0 to `classes` - 1; without it, a number. */
  classes?: number;
  add?: (row: Row, draw: { uniform(): number; normal(): number }) => Partial<Row>;
  /** More columns, from all the rows of both files. */
  derive?: (row: Row, rows: Row[]) => Partial<Row>;
  arrange?: (rows: Row[]) => Row[];
  spec?: Partial<HandWrittenTask["spec"]>;
  files?: (test: Row[], train: Row[], publicFolder: string) => Files | Promise<Files>;
}

async function probe({ classes, add, derive, arrange = (rows) => rows, spec, files }: Case): Promise<GateResult> {
  const uniform = seededRandom("leaks", 1);
  const normal = () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  const rows = Array.from({ length: 800 }, (_, at): Row => {
    const [a, b] = [normal(), normal()];
    const latent = a + b + 1.4 * normal();
    const y = classes ? Math.floor(classes / (1 + Math.exp(-latent))) : Math.round(2000 + 100 * latent) / 10;
    const row = { id: 1000 + at, a: a.toFixed(3), b: b.toFixed(3), y };
    return { ...row, ...add?.(row, { uniform, normal }) };
  }).map((row, _, all): Row => ({ ...row, ...derive?.(row, all) }));
  const [train, tested] = [arrange(rows.slice(0, 600)), arrange(rows.slice(600))];
  const metric = classes ? "accuracy" : "rmse";
  const folder = await writeTask(await tempFolder(), {
    spec: { targets: ["y"], metric, ...spec },
    train,
    test: tested,
  });
  const publicFolder = join(folder, "public");
  await writeFiles(publicFolder, (await files?.(tested, train, publicFolder)) ?? {});
  const options = { executor: sharedExecutor(), workFolder: await tempFolder() };
  using context = await openGateContext(await loadTask(folder), options);
  return await leakGate.run(context);
}

const lines = (rows: Row[], line: (row: Row) => string, header = "") => `${header}${rows.map(line).join("\n")}\n`;
const answers = (rows: Row[]) => lines(rows, (row) => `${row.id},${row.y}`, "id,y\n");
const shifted = (by: number) => (rows: Row[]) => rows.map((row, at) => ({ ...row, other: rows[at + by]?.y }));
const accumulated = (kept: number) => (rows: Row[]) => {
  let total = 1000;
  return rows.map((row) => {
    total = kept * total + row.y;
    return { ...row, other: total.toFixed(2) };
  });
};
/** Gives each row a shop of about ten rows, from both files, and a summary of its shop's targets. */
const perShop = (summary: (row: Row, shop: Row[]) => number): Case => ({
  add: (_, d) => ({ shop: `s${Math.floor(80 * d.uniform())}` }),
  derive: (row, rows) => ({
    p: summary(
      row,
      rows.filter(({ shop }) => shop === row.shop),
    ).toFixed(4),
  }),
});
const meanOf = (rows: Row[]) => rows.reduce((sum, { y }) => sum + y, 0) / rows.length;
const isTraining = (row: Row) => Number(row.id) < 1600;
/** A column that names the class on a share of the rows, and any class elsewhere. */
const opinion = (informed: (row: Row) => number): Case => ({
  classes: 6,
  add: (r, d) => ({ p: d.uniform() < informed(r) ? r.y : Math.floor(6 * d.uniform()) }),
});
/** Queries of varied lengths, with one relevant candidate each. */
function ranking(placeOfBest: (size: number, query: number) => number): Case {
  const sizes = Array.from({ length: 60 }, (_, query) => 8 + ((query * query) % 17));
  const rows = sizes.flatMap((size, query) =>
    Array.from({ length: size }, (_, place) => ({ query: `q${query}`, y: Number(place === placeOfBest(size, query)) })),
  );
  return { spec: { metric: "ndcg", queryColumn: "query" }, add: (r) => rows[Number(r.id) - 1000] ?? {} };
}
const words = (uniform: () => number) =>
  Array.from({ length: 6 }, () => `word${"abcdefghijklmnopqrstuvwxyz"[Math.floor(uniform() * 26)]}`).join(" ");

function png(comment = "", pixel = 0): Uint8Array {
  const chunk = (kind: string, body: Buffer) => {
    const whole = Buffer.concat([Buffer.alloc(4), Buffer.from(kind), body, Buffer.alloc(4)]);
    whole.writeUInt32BE(body.length);
    whole.writeUInt32BE(crc32(whole.subarray(4, -4)), whole.length - 4);
    return whole;
  };
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.from("00000001000000010806000000", "hex")),
    chunk("tEXt", Buffer.from(`Comment\0${comment}`)),
    chunk("IDAT", deflateSync(Buffer.from(pixel.toString(16).padStart(10, "0"), "hex"), { level: 0 })),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

function images(path: (row: Row) => string, extra: (row: Row) => Files = () => ({})): Case {
  return {
    classes: 3,
    spec: { media: [{ column: "image", kind: "image" }] },
    add: (row) => ({ image: path(row) }),
    files: (tested, train) =>
      Object.assign({}, ...[...train, ...tested].map((r) => ({ [path(r)]: png(), ...extra(r) }))),
  };
}
const plainPath = (row: Row) => `images/${row.id}.png`;

const twoSteps = (third: (y: number, p: number, q: number) => number): Case => ({
  add: (r, d) => {
    const [p, q] = [1 + Math.round(900 * d.uniform()) / 100, Math.round(600 * d.uniform())];
    return { p, q, other: third(r.y, p, q).toFixed(2) };
  },
});

const nearbyMean = (isCounted: (row: Row) => boolean): Case => ({
  add: (_, d) => ({ east: d.uniform().toFixed(4), north: d.uniform().toFixed(4) }),
  derive: (row, rows) => {
    const distance = (r: Row) => Math.hypot(Number(r.east) - Number(row.east), Number(r.north) - Number(row.north));
    const near = rows.filter((r) => r !== row && distance(r) < 0.12 && isCounted(r));
    return { p: meanOf(near.sort((a, b) => distance(a) - distance(b)).slice(0, 3)).toFixed(2) };
  },
});
/** Each row has a case in one table, and each case has so many letters, give or take, in another. */
const letters = (count: (row: Row) => number): Case => ({
  files: (tested, train) => {
    const rows = inAnyOrder([...train, ...tested]);
    const sent = rows.flatMap((r, at): Row[] => Array(Math.max(0, Math.round(count(r) + (at % 3) - 1))).fill(r));
    return {
      "description.md": "cases.csv gives each row's case, and letters.csv the letters about it.",
      "cases.csv": lines(rows, (r) => `${r.id},c${r.id}`, "id,case\n"),
      "letters.csv": lines(sent, (r) => `c${r.id},post`, "case,channel\n"),
    };
  },
});

/** Each row has a filing, and one of ten offices keeps a record of it. */
const archive = (key: "office" | "filing", header: string, cells: (row: Row) => string): Case => ({
  spec: { sideTables: [{ file: "archive.csv", keys: [{ column: key, references: key }], rows: "all" }] },
  add: ({ id }) => ({ office: `o${Number(id) % 10}`, filing: `F-${100_000 + ((Number(id) * 7919) % 899_981)}` }),
  files: (tested, train) => ({
    "archive.csv": lines(inAnyOrder([...train, ...tested]), (r) => `${r[key]},${cells(r)}`, `${key},${header}\n`),
  }),
});
const scatter = (row: Row, name: string) => seededRandom(name, Number(row.id))() - 0.5;
/** Ten teams meet in pairs on each of 160 days, and `p` is the result of the home team's last match on either side. */
const matches = (isCounted: (row: Row) => boolean): Case => ({
  spec: { split: { kind: "time", column: "t" } },
  add: ({ id }) => {
    const [t, pitch] = [Math.floor(Number(id) / 5), Number(id) % 5];
    const teams = shuffled([..."abcdefghij"], seededRandom("teams", t));
    return { t, home: teams[2 * pitch], away: teams[2 * pitch + 1] };
  },
  derive: (row, rows) => {
    const earlier = rows.filter((r) => Number(r.t) < Number(row.t) && isCounted(r));
    const last = earlier.findLast((r) => r.home === row.home || r.away === row.home);
    return { p: last ? (last.home === row.home ? last.y : 400 - last.y).toFixed(1) : "" };
  },
  arrange: inAnyOrder,
});
/** Rows name a sponsor by a short form of its code, and give the sponsor's result for each unit of their own size. */
const sponsored = (resultOf: (sponsor: Row) => number): Case => ({
  add: ({ id }, d) => ({
    code: crc32(`${id}`).toString(36).padStart(7, "z") + id,
    size: 1 + Math.floor(99 * d.uniform()),
  }),
  derive: (row, rows) => {
    const sponsor = rows[(Number(row.id) * 37 + 11) % rows.length] as Row;
    return { sponsor: String(sponsor.code).slice(0, 7), p: (resultOf(sponsor) / Number(row.size)).toFixed(4) };
  },
});

const BY_TIME: Case["spec"] = { split: { kind: "time", column: "t" } };
const rowAt = (rows: Row[], row: Row, shift: number) => rows[Number(row.id) - 1000 + shift];
const timed = (derive: Case["derive"]): Case => ({ spec: BY_TIME, add: (row) => ({ t: row.id }), derive });
/** From 0 to 799, in no order that the ids show. */
const placeOf = (row: Row) => PLACES[Number(row.id) - 1000] as number;
const PLACES = shuffled([...Array(800).keys()], seededRandom("places"));
const inAnyOrder = (rows: Row[]) => shuffled(rows, seededRandom("order"));
const trailingMean = (row: Row, rows: Row[]) => {
  const earlier = [-1, -2, -3].flatMap((shift) => rowAt(rows, row, shift) ?? []);
  return { p: earlier.length > 0 ? meanOf(earlier).toFixed(1) : "" };
};
/** Twenty accounts over forty weeks, in shuffled files. */
const countOfPositives = (isCounted: (row: Row) => boolean): Case => ({
  classes: 2,
  spec: BY_TIME,
  add: ({ id }) => ({ account: `a${Number(id) % 20}`, t: Math.floor(Number(id) / 20) }),
  derive: (row, rows) => ({
    p: rows.filter((r) => r.account === row.account && r.id < row.id && r.y && isCounted(r)).length,
  }),
  arrange: inAnyOrder,
});
/** Each cell has a file of its own, so only the content shows that an image recurs. */
function imagePairs(matchesRecur: boolean): Case {
  const sides = ["left", "right"];
  const content = (row: Row, side: string) =>
    `image ${Math.floor(seededRandom(side, Number(row.id))() * (matchesRecur && row.y ? 200 : 1200))}`;
  return {
    classes: 2,
    spec: { media: sides.map((column) => ({ column, kind: "image" })) },
    add: ({ id }) => Object.fromEntries(sides.map((side) => [side, `${side}/${id}.png`])),
    files: (tested, train) =>
      Object.fromEntries(
        [...train, ...tested].flatMap((row) => sides.map((side) => [row[side], png("", crc32(content(row, side)))])),
      ),
  };
}

const wordFor = (key: number) => {
  const random = seededRandom("word", key);
  return Array.from({ length: 6 }, () => String.fromCharCode(97 + Math.floor(26 * random()))).join("");
};
/** Names of two words, of which the second is one of so many, and moves the target. */
const namesEndingIn = (words: number): Case => ({
  add: (r, d) => {
    const last = Math.floor(words * d.uniform());
    return { name: `${wordFor(Number(r.id))} ${wordFor(last)}`, y: r.y + 60 * seededRandom("effect", last)() };
  },
});

const LEAKS: [name: string, code: string, planted: Case][] = [
  [
    "a copy on a fifth of the rows",
    "target-copied",
    { add: (r, d) => ({ p: d.uniform() < 0.2 ? r.y : 200 + 20 * d.normal() }) },
  ],
  [
    "a copy in the test rows alone",
    "target-copied",
    { add: (r, d) => ({ p: Number(r.id) >= 1600 ? r.y : d.normal() }) },
  ],
  [
    "a recoding with 4% flipped",
    "target-copied",
    { classes: 2, add: (r, d) => ({ p: ["up", "down"][d.uniform() < 0.04 ? 1 - r.y : r.y] }) },
  ],
  ["a class that was revised on 6% of the rows", "target-copied", opinion(() => 0.94)],
  ["an opinion that is informed on the test rows alone", "target-copied", opinion((r) => (isTraining(r) ? 0 : 0.6))],
  ["a shop's mean, test rows included", "target-in-other-row", perShop((_, shop) => meanOf(shop))],
  [
    "the mean of a shop's other rows",
    "target-in-other-row",
    perShop((row, shop) => meanOf(shop.filter((other) => other !== row))),
  ],
  ["the surnames of small families", "target-in-other-row", namesEndingIn(200)],
  ["each query's best candidate listed first", "target-in-order", ranking(() => 0)],
  ["a monotone form", "target-determined", { add: (r) => ({ p: Math.exp(r.y / 8) }) }],
  ["a curve that turns", "function-of-target", { add: (r) => ({ p: Math.abs(Math.tanh((r.y - 200) / 30)) }) }],
  [
    "labels dealt out in turn",
    "target-in-order",
    {
      classes: 2,
      add: (r) => ({
        y: Number(r.id) < 1720 ? Number(r.id) % 2 : 0,
        id: `k${Math.imul(Number(r.id), 2654435761) >>> 8}`,
      }),
    },
  ],
  ["an indicator of one class", "function-of-target", { classes: 5, add: (r) => ({ p: r.y === 2 }) }],
  [
    "a label in the decimals",
    "target-in-value",
    { classes: 3, add: (r, d) => ({ p: Math.floor(d.uniform() * 900) + r.y / 10 }) },
  ],
  [
    "a column filled only when y=1 (pizza)",
    "target-in-missingness",
    { classes: 2, add: (r, d) => ({ giver: r.y && d.uniform() < 0.3 ? `u${d.uniform()}` : "" }) },
  ],
  [
    "a token on some texts",
    "target-in-text",
    {
      classes: 3,
      add: (r, d) => ({
        text: [words(d.uniform), words(d.uniform), d.uniform() < 0.4 ? `queue_${r.y}` : "", words(d.uniform)].join(" "),
      }),
    },
  ],
  [
    "a product",
    "target-from-columns",
    {
      add: (r, d) => {
        const p = 1 + 9 * d.uniform();
        return { p, q: r.y / p };
      },
    },
  ],
  [
    "an XOR",
    "target-from-columns",
    {
      classes: 2,
      add: (r, d) => {
        const p = Math.round(d.uniform());
        return { p, q: p ^ r.y };
      },
    },
  ],
  [
    "the sign of a difference",
    "target-from-columns",
    {
      classes: 2,
      add: (r, d) => {
        const p = 9 * d.normal();
        return { p, q: p + (r.y - 0.5) * d.uniform() };
      },
    },
  ],
  ["the next row's target", "target-in-other-row", { arrange: shifted(1) }],
  ["a lag of the label", "target-in-other-row", { classes: 3, arrange: shifted(-1) }],
  ["a label in the id", "target-in-id", { classes: 3, add: (r) => ({ id: Number(r.id) * 3 + r.y }) }],
  ["rows sorted by label", "target-in-order", { classes: 4, arrange: (rows) => rows.toSorted((a, b) => a.y - b.y) }],
  [
    "some answers in the sample",
    "target-in-sample",
    {
      classes: 3,
      files: (t) => ({ "sample_submission.csv": answers(t.map((r, at) => (at % 3 ? { ...r, y: 0 } : r))) }),
    },
  ],
  [
    "answers in the description",
    "target-in-description",
    { files: (t) => ({ "description.md": lines(t.slice(0, 6), (r) => `Row ${r.id} has ${r.y}.`) }) },
  ],
  [
    "a log that makes a perfect score trivial (span_log.nmea)",
    "target-in-file",
    { files: (t) => ({ "span_log.nmea": lines(t, (r) => `$GPGGA,${r.id},${r.y},N`) }) },
  ],
  [
    "a private file copied into public (benchflow)",
    "target-in-file",
    { classes: 2, files: (t) => ({ ".cache/a.bin": answers(t) }) },
  ],
  [
    "answers in row order",
    "target-in-file",
    { classes: 3, files: (t) => ({ "notes.json": JSON.stringify(t.map((r) => r.y)) }) },
  ],
  [
    "the raw data without ids (Stanford Dogs)",
    "target-in-file",
    { classes: 3, files: (t) => ({ "source.tsv": lines(t.toReversed(), (r) => `${r.a}\t${r.b}\t${r.y}`) }) },
  ],
  [
    "half of the raw data, without ids",
    "target-in-file",
    {
      classes: 3,
      files: (t, train) => ({
        "source.tsv": lines(
          [...t, ...train].filter((r) => Number(r.id) % 2),
          (r) => `${r.b}\t${r.y}\t${r.a}`,
        ),
      }),
    },
  ],
  ["an invoice: the target times a price, plus a fee", "target-from-columns", twoSteps((y, p, q) => y * p + q)],
  ["a target that is a product plus a fee", "target-from-columns", twoSteps((y, p, q) => (y - q) / p)],
  ["a target that is a share of a sum", "target-from-columns", twoSteps((y, p, q) => y * (50 * p + q))],
  [
    "labels inside nested archives (.mat files)",
    "target-in-file",
    {
      classes: 3,
      files: async (t) => {
        const folder = await writeFiles(await tempFolder(), { "inner.gz": gzipSync(answers(t)) });
        execFileSync("tar", ["-czf", "outer.tgz", "inner.gz"], { cwd: folder });
        return { "extra.tgz": await readFile(join(folder, "outer.tgz")) };
      },
    },
  ],
  [
    "a label field in a zip",
    "target-in-file",
    {
      classes: 3,
      files: (t) => ({ "clips.zip": zipOf({ "meta.json": JSON.stringify(t.map(({ id, y }) => ({ id, label: y }))) }) }),
    },
  ],
  [
    "answers in Parquet under another name",
    "target-in-file",
    {
      files: async (t, _, folder) => {
        const database = await openDatabase(":memory:");
        await database.run(
          `COPY (VALUES ${t.map((r) => `(${r.id}, ${r.y})`)}) TO ${literal(join(folder, "x[1].dat"))} (FORMAT parquet)`,
        );
        database.close();
        return {};
      },
    },
  ],
  [
    "events that count up to the target",
    "target-in-file",
    {
      classes: 5,
      files: (t, train) => ({
        "goals.csv": `id,kind\n${[...train, ...t].map((r) => `${r.id},goal\n`.repeat(r.y)).join("")}`,
      }),
    },
  ],
  [
    "daily totals of the target",
    "target-in-file",
    {
      add: (r) => ({ day: `d${Math.floor(Number(r.id) / 10)}` }),
      files: (t) => ({
        "days.csv": `day,total\n${[...Map.groupBy(t, (r) => r.day)].map(([day, rows]) => `${day},${rows.reduce((sum, r) => sum + r.y, 0)}`).join("\n")}`,
      }),
    },
  ],
  ["a label in the path", "target-in-file-name", images((r) => `images/${"abc"[r.y]}/${r.id}.png`)],
  [
    "a label in a PNG's comment",
    "target-in-metadata",
    images(plainPath, (r) => ({ [plainPath(r)]: png(`kind ${r.y}`) })),
  ],
  [
    "votes for each class",
    "target-from-columns",
    {
      classes: 5,
      add: (r, d) => {
        const raters = Math.floor(50 + 400 * d.uniform());
        return Object.fromEntries(
          [0, 1, 2, 3, 4].map((c) => [`v${c}`, raters - (c === r.y ? 0 : Math.ceil(20 * d.uniform()))]),
        );
      },
    },
  ],
  [
    "an account's previous outcome, in a shuffled file",
    "target-in-other-row",
    {
      arrange: (rows) =>
        shuffled(
          rows.map((row, at) => ({
            ...row,
            account: `a${Math.floor(Number(row.id) / 10)}`,
            visit: at % 10,
            before: at % 10 ? rows[at - 1]?.y : "",
          })),
          seededRandom("accounts"),
        ),
    },
  ],
  ["the target of a row far ahead", "target-in-other-row", { arrange: shifted(37) }],
  ["a trailing mean of three earlier rows", "target-in-other-row", timed(trailingMean)],
  ["a count of an account's earlier positives", "target-in-other-row", countOfPositives(() => true)],
  [
    "a running total of earlier hours, beside the calendar's parts",
    "target-in-other-row",
    {
      spec: { split: { kind: "time", column: ["month", "day", "hour"] } },
      add: ({ id }) => ({
        month: Math.floor(Number(id) / 720),
        day: Math.floor(Number(id) / 24) % 30,
        hour: Number(id) % 24,
      }),
      derive: (row, rows) => ({
        p: rows.reduce((total, r) => total + (r.id < row.id ? Number(r.y) : 0), 0).toFixed(3),
      }),
    },
  ],
  ["pairs whose images recur if they match", "target-in-recurrence", imagePairs(true)],
  [
    "a lag among the test rows alone",
    "target-in-other-row",
    timed((r, rows) => ({ p: rowAt(rows, r, isTraining(r) ? 0 : -1)?.[isTraining(r) ? "id" : "y"] })),
  ],
  [
    "a side table with each account's later balances",
    "target-in-file",
    {
      spec: { ...BY_TIME, sideTables: [{ file: "log.csv", keys: [{ column: "k", references: "k" }], rows: "all" }] },
      add: (r) => ({ t: r.id, k: `k${r.id}` }),
      files: (t, train) => ({
        "log.csv": lines(
          [...train, ...t],
          (r) => `${r.k},${Number(r.t) - 1},${9 * Number(r.id)}\n${r.k},${Number(r.t) + 1},${9 * Number(r.id) + r.y}`,
          "k,t,balance\n",
        ),
      }),
    },
  ],
  [
    "ids that lean towards the target",
    "target-in-id",
    { add: (r, d) => ({ id: Math.round(r.y + 15 * d.normal()) * 10_000 + Number(r.id) }) },
  ],
  ["a running total of the target", "target-in-other-row", { arrange: accumulated(1) }],
  ["the rank in a shop", "target-in-other-row", perShop((row, shop) => shop.filter(({ y }) => y > row.y).length)],
  ["the mean of the three nearest places", "target-in-other-row", nearbyMean(() => true)],
  [
    "the mean of a rival shop",
    "target-in-other-row",
    {
      add: (r, d) => ({ shop: `s${Number(r.id) % 200}`, rival: `s${Math.floor(200 * d.uniform())}` }),
      derive: (row, rows) => ({ p: meanOf(rows.filter(({ shop }) => shop === row.rival)).toFixed(2) }),
    },
  ],
  [
    "an order number, inside a code, that recurs in one class",
    "target-in-other-row",
    {
      classes: 2,
      add: (r, d) => {
        const shared = isTraining(r) ? Math.floor(70 * d.uniform()) : 70 + Math.floor(25 * d.uniform());
        const order = d.uniform() < (r.y ? 0.85 : 0.1) ? shared : Number(r.id);
        return { code: `k${10_000 + ((order * 7919) % 89_989)}-x${Math.floor(1e6 * d.uniform())}` };
      },
    },
  ],
  ["letters, two joins away, whose number follows the target", "target-in-file", letters((r) => (r.y - 140) / 15)],
  ["a team's last result, at home or away", "target-in-other-row", matches(() => true)],
  ["a sponsor's result, divided by the row's size", "target-in-other-row", sponsored(({ y }) => y)],
  [
    "a dial that wraps round",
    "target-in-other-row",
    timed((row, rows) => ({ p: (rows.reduce((sum, r) => sum + (r.id < row.id ? r.y : 0), 0) % 150).toFixed(1) })),
  ],
  [
    "a stock that is refilled whenever it runs low",
    "target-in-other-row",
    timed((row, rows) => {
      const stock = rows.reduce((left, r) => (r.id >= row.id ? left : left - r.y < 100 ? 900 : left - r.y), 900);
      return { p: stock.toFixed(1) };
    }),
  ],
  [
    "the plot above, in a field whose rows and columns are called nothing of the kind",
    "target-in-other-row",
    {
      add: (r, d) => ({
        ...Object.fromEntries(Array.from({ length: 16 }, (_, at) => [`visits${at}`, Math.floor(99 * d.uniform())])),
        u: placeOf(r) % 25,
        v: Math.floor(placeOf(r) / 25),
      }),
      derive: (row, rows) => ({ p: rows.find((r) => placeOf(r) === placeOf(row) - 25)?.y }),
    },
  ],
  [
    "the mean of the contacts that a row lists, often only one",
    "target-in-other-row",
    {
      add: (_, d) => {
        const contacts = Array.from({ length: d.uniform() < 0.3 ? 1 : 2 }, () => 1000 + Math.floor(800 * d.uniform()));
        return { contacts: contacts.join("|") };
      },
      derive: (row, rows) => ({ p: meanOf(rows.filter((r) => `${row.contacts}`.includes(`${r.id}`))).toFixed(2) }),
    },
  ],
  [
    "a client that a day less the card's age reveals",
    "target-in-other-row",
    {
      add: (r, d) => {
        const [client, day] = [placeOf(r) % 200, 9000 + Math.floor(900 * d.uniform())];
        return { day, age: day - ((client * 7919) % 8999), y: r.y + 150 * seededRandom("client", client)() };
      },
    },
  ],
  [
    "each day's rows sorted by their outcome",
    "target-in-order",
    {
      spec: BY_TIME,
      add: ({ id }) => ({ t: Math.floor(Number(id) / 20) }),
      arrange: (rows) => rows.toSorted((a, b) => Number(a.t) - Number(b.t) || Number(a.y > 200) - Number(b.y > 200)),
    },
  ],
  [
    "serial numbers that were given out in boxes of like outcomes",
    "target-in-other-row",
    {
      derive: (row, rows) => {
        const place = rows.filter(({ y, id }) => y < row.y || (y === row.y && id < row.id)).length;
        return { p: 70_000 + 10 * ((Math.floor(place / 10) * 37) % 80) + (place % 10) };
      },
    },
  ],
  [
    "a side table that names rows in a column that is no declared key",
    "target-in-file",
    archive("office", "docket,finding", (r) => `${String(r.filing).slice(2)},${r.y + 40 * scatter(r, "finding")}`),
  ],
  [
    "a side table with a noisy record of each outcome",
    "target-in-file",
    archive("filing", "fee", (r) => `${3 * r.y + 120 * scatter(r, "fee")}`),
  ],
  ["a smoothed average of the target", "target-in-other-row", { arrange: accumulated(0.8) }],
  [
    "a sample rate for each class",
    "target-in-metadata",
    {
      classes: 3,
      add: (r) => ({ clip: `${r.id}.wav` }),
      spec: { media: [{ column: "clip", kind: "audio" }] },
      files: (test, train) =>
        Object.fromEntries([...test, ...train].map((r) => [`${r.id}.wav`, wave([1, 2], 8000 * (1 + r.y))])),
    },
  ],
  [
    "17.json beside 17.png (hubmap)",
    "target-in-file",
    images(plainPath, (r) => ({ [`images/${r.id}.json`]: JSON.stringify({ a: r.a, label: r.y }) })),
  ],
];

const SOUND: [name: string, sound: Case][] = [
  ["a feature with R² 0.94", { add: (r, d) => ({ p: r.y + 5 * d.normal() }) }],
  ["a flag that is right on 85% of rows", { classes: 2, add: (r, d) => ({ p: d.uniform() < 0.15 ? 1 - r.y : r.y }) }],
  ["a first opinion that is informed on 75% of the rows", opinion(() => 0.75)],
  ["a shop's mean over its training rows", perShop((_, shop) => meanOf(shop.filter(isTraining)))],
  ["candidates in any order", ranking((size, query) => Math.floor(size * seededRandom("best", query)()))],
  [
    "a sample submission that is a rule on one column",
    { files: (t) => ({ "sample_submission.csv": answers(t.map((r) => ({ ...r, y: 200 + 10 * Number(r.a) }))) }) },
  ],
  ["two good measures of one thing", { add: (r, d) => ({ p: r.y + 6 * d.normal(), q: r.y + 6 * d.normal() }) }],
  [
    "blanks that lean towards a class",
    { classes: 2, add: (r, d) => ({ p: d.uniform() < 0.15 + 0.4 * r.y ? d.normal() : "" }) },
  ],
  [
    "keywords that lean towards a class",
    {
      classes: 2,
      add: (r, d) => ({ text: `${words(d.uniform)} ${["poor", "great"][d.uniform() < 0.2 ? 1 - r.y : r.y]}` }),
    },
  ],
  [
    "a smooth series under a time split",
    {
      spec: { split: { kind: "time", column: "t" } },
      add: (r, d) => ({ t: r.id, y: Math.sin(Number(r.id) / 9) + 0.2 * d.normal() }),
    },
  ],
  ["a lag that reaches back past the first test row", timed((row, rows) => ({ p: rowAt(rows, row, -200)?.y }))],
  [
    "a site's last training label, where each site has its own few values",
    {
      spec: BY_TIME,
      add: (r, d) => ({
        t: r.id,
        site: `s${Number(r.id) % 20}`,
        y: Math.floor(6 * d.uniform()) + (Number(r.id) % 20) / 21,
      }),
      derive: (row, rows) => ({ p: rows.findLast((r) => r.site === row.site && r.id < row.id && isTraining(r))?.y }),
    },
  ],
  [
    "a few new customers in the test set, each loyal to one class",
    {
      classes: 3,
      spec: { split: { kind: "group", column: "customer" } },
      add: (r, d) => {
        const customer = isTraining(r) ? Number(r.id) % 150 : 200 + (Number(r.id) % 12);
        const isLoyal = !isTraining(r) && customer < 203;
        return { customer: `c${1000 + customer}`, y: isLoyal ? customer % 3 : Math.floor(3 * d.uniform()) };
      },
    },
  ],
  [
    "a dose that is 0 wherever a count of visits is, and now and then a whole number",
    {
      add: (_, d) => {
        const dose = d.uniform() < 0.7 ? 0 : d.uniform() < 0.1 ? 1 : Number((0.1 + 0.8 * d.uniform()).toFixed(4));
        return { dose, y: dose && Math.floor(1 + 4 * d.uniform() ** 3) };
      },
    },
  ],
  [
    "teams that play the more often the stronger they are",
    {
      add: (r, d) => {
        const [home = 0, away = 0] = [d.uniform(), d.uniform()].map((draw) => Math.floor(150 * draw ** 1.5));
        return { home: wordFor(home), away: wordFor(away), y: r.y + 25 * Math.abs(Math.log((3 + home) / (3 + away))) };
      },
    },
  ],
  ["short names that end in one of forty styles", namesEndingIn(40)],
  [
    "such names after three other texts",
    {
      add: (r, d) => {
        const turn = () => Array.from({ length: 4 }, () => wordFor(d.uniform())).join(" ");
        return { first: turn(), second: turn(), third: turn(), ...namesEndingIn(40).add?.(r, d) };
      },
    },
  ],
  ["a count of earlier positives that stops at the split", countOfPositives(isTraining)],
  ["the mean of the three nearest training places", nearbyMean(isTraining)],
  ["letters, two joins away, in any number", letters((r) => 6 * seededRandom("letters", Number(r.id))())],
  ["a team's last result in training", matches(isTraining)],
  ["a sponsor's feature, divided by the row's size", sponsored(({ a }) => 200 + 10 * Number(a))],
  [
    "a side table with each row's strongest cause",
    {
      ...archive("filing", "area", (r) => `${scatter(r, "area")}`),
      derive: (r) => ({ y: Math.round(r.y + 120 * scatter(r, "area")) }),
    },
  ],
  ["pairs whose images recur whatever the label", imagePairs(false)],
  [
    "a noisy sensor that its neighbours confirm",
    {
      spec: BY_TIME,
      add: (r, d) => {
        const level = Math.sin(Number(r.id) / 11) + Math.sin(Number(r.id) / 4.7);
        return { t: r.id, p: level + 0.7 * d.normal(), y: 9 + level + 0.3 * d.normal() };
      },
    },
  ],
  ["a cause that acts one row later", timed((r, rows) => ({ y: r.y + 12 * Number(rowAt(rows, r, -1)?.a ?? 0) }))],
  [
    "a topic word in half of each class's texts",
    {
      classes: 3,
      add: (r, d) => ({ text: `${d.uniform() < 0.5 ? ["goal", "vote", "stock"][r.y] : "news"} ${words(d.uniform)}` }),
    },
  ],
  [
    "a few texts that end by naming their class",
    { classes: 3, add: (r, d) => ({ text: `${words(d.uniform)} ${d.uniform() < 0.03 ? r.y : "indeed"}` }) },
  ],
  [
    "an optional field that a few rows of one class fill",
    { classes: 2, add: (r, d) => ({ spouse: r.y && d.uniform() < 0.14 ? d.normal() : "" }) },
  ],
  [
    "a shuffled sample submission",
    {
      classes: 3,
      files: (t, train) => ({ "sample_submission.csv": answers(t.map((r, at) => ({ ...r, y: train[at]?.y ?? 0 }))) }),
    },
  ],
  [
    "the raw training rows, of which some test rows are twins",
    {
      classes: 3,
      derive: (r, rows) => (Number(r.id) >= 1770 ? { ...rows[Number(r.id) - 1770], id: r.id } : {}),
      files: (_, train) => ({
        "description.md": "source.csv has the raw training rows.",
        "source.csv": lines(train, (r) => `${r.a},${r.b},${r.y}`, "a,b,y\n"),
      }),
    },
  ],
  [
    "a side table of training labels",
    {
      classes: 3,
      files: (_, train) => ({ "description.md": "history.csv has past labels.", "history.csv": answers(train) }),
    },
  ],
  [
    "training images in a folder for each class",
    images((r) => (Number(r.id) < 1600 ? `train/${"abc"[r.y]}/${r.id}.png` : plainPath(r))),
  ],
  ["a score that is surest at its ends", { classes: 2, add: (r, d) => ({ p: (r.y + 0.4 * d.normal()).toFixed(3) }) }],
  [
    "plain images with harmless sidecars",
    images(plainPath, (r) => ({ [`images/${r.id}.json`]: JSON.stringify({ a: r.a }) })),
  ],
  [
    "200 columns of noise",
    {
      classes: 2,
      add: (_, d) => Object.fromEntries(Array.from({ length: 200 }, (_, at) => [`n${at}`, d.normal().toFixed(2)])),
    },
  ],
];

describe.concurrent("the leak gate", () => {
  test.for(LEAKS)("rejects %s", async ([, code, planted]) => {
    const { defects } = await probe(planted);
    expect(defects.map((defect) => defect.code)).toContain(code);
    const withheld = defects.flatMap(({ repair }) => (repair?.kind === "withhold" ? repair.columns : []));
    expect(withheld.filter((name) => name === "a" || name === "b")).toEqual([]);
  });

  test.for(SOUND)("passes %s", async ([, sound]) => {
    expect((await probe(sound)).defects).toEqual([]);
  });

  test("undoes a shuffle with a stock seed", async () => {
    const { output } = await python("import numpy; print(numpy.random.RandomState(42).permutation(200).tolist())");
    const places: number[] = JSON.parse(output);
    const { defects } = await probe({
      arrange: (rows) => {
        const sorted = rows.toSorted((a, b) => a.y - b.y);
        return rows.length === places.length ? places.map((at) => sorted[at] as Row) : rows;
      },
    });
    expect(defects).toMatchObject([{ code: "target-in-order", message: expect.stringContaining("the seed 42") }]);
  });

  test("states a sum and withholds just its parts, whatever they are called", async () => {
    const { defects } = await probe({
      add: (row, draw) => {
        const part = Math.round(draw.uniform() * 200);
        return { 'casual "%"': part, "régulier #": (row.y - part).toFixed(1) };
      },
    });
    expect(defects).toMatchObject([
      {
        message: '`casual "%"` + `régulier #` equals `y` on every row.',
        repair: { kind: "withhold", columns: ['casual "%"', "régulier #"] },
      },
    ]);
  });

  test("names a lag and, in the same pass, the correlated columns that would stand in for it", async () => {
    const { defects } = await probe({
      spec: BY_TIME,
      add: (row, draw) => ({ t: row.id, p: 12 * draw.normal(), q: 12 * draw.normal() }),
      derive: (row, rows) => {
        const lag = rowAt(rows, row, -1)?.y ?? 200;
        return { lag, p: (lag + Number(row.p)) / 50, q: 3 * (Number(row.q) - lag) };
      },
    });
    expect(defects.flatMap(({ columns }) => columns).sort()).toEqual(["lag", "p", "q"]);
    expect(defects[0]).toMatchObject({
      message: expect.stringMatching(/^Reading `lag` of the other rows by `t` removes (99|100)% of an honest model's/),
      repair: { kind: "withhold", columns: ["lag"] },
    });
    expect(defects[0]?.figures.gain).toBeGreaterThan(0.98);
  });

  test("asks for a time split where the ids follow a column and their neighbours share the target", async () => {
    const { defects } = await probe({
      add: (row, draw) => {
        const step = (Number(row.id) * 337) % 800;
        return { id: step, clock: step / 4, y: Math.sin(step / 2.5) + 0.2 * draw.normal() };
      },
    });
    expect(defects).toMatchObject([{ code: "ordered-rows", repair: { split: { kind: "time", column: ["clock"] } } }]);
  });

  test("warns of a strong column and gives the evidence", async () => {
    const { warnings, evidence } = await probe({ add: (row, draw) => ({ gauge: row.y + 7 * draw.normal() }) });
    expect(warnings.map((warning) => warning.code)).toEqual(["strong-column"]);
    expect(evidence[0]).toMatch(/are `gauge` \(0\.(8|9)\d\)/);
    expect(evidence.at(-1)).toMatch(/^An adversary .* which is no clear gain\.$/);
  });

  test("offers to withhold a strong column that is the label plus noise, but not one that causes it", async () => {
    const repairs = async (planted: Case) => (await probe(planted)).warnings.map(({ code, repair }) => [code, repair]);
    const record: Case = { classes: 2, add: (r, d) => ({ p: d.uniform() < 0.14 ? 1 - r.y : r.y }) };
    const cause: Case = { classes: 2, add: (r, d) => ({ p: r.y, y: d.uniform() < 0.14 ? 1 - r.y : r.y }) };
    expect(await repairs(record)).toEqual([["strong-column", { kind: "withhold", columns: ["p"] }]]);
    expect(await repairs(cause)).toEqual([["strong-column", undefined]]);
    expect(await repairs({ ...record, spec: { knownColumns: ["p"] } })).toEqual([]);
  });

  test.for([
    [0.3, []],
    [1, ["target-in-missingness"]],
  ] as const)("judges a known field that a share %d of one class fills", async ([share, codes]) => {
    const { defects } = await probe({
      classes: 2,
      add: (r, d) => ({ spouse: r.y && d.uniform() < share ? d.normal() : "" }),
      spec: { knownColumns: ["spouse"] },
    });
    expect(defects.map(({ code }) => code)).toEqual(codes);
  });

  test("withholds files whose metadata leaks, where other features remain", async () => {
    const { defects } = await probe(images(plainPath, (r) => ({ [plainPath(r)]: png(`kind ${r.y}`) })));
    expect(defects[0]).toMatchObject({ code: "target-in-metadata", repair: { kind: "withhold", columns: ["image"] } });
  });

  test("refuses a table that nothing accounts for, and takes it once the description names it", async () => {
    const ledger = ["invoice,paid", ...Array.from({ length: 90 }, (_, at) => `k${at},${(at * 37) % 91}`)].join("\n");
    const files = { "ledger.csv": ledger };
    expect((await probe({ files: () => files })).defects).toMatchObject([{ code: "unlisted-file" }]);
    const described = await probe({ files: () => ({ ...files, "description.md": "ledger.csv lists old invoices." }) });
    expect([...described.defects, ...described.warnings]).toEqual([]);
  });

  test("owns up to files that it cannot read or account for", async () => {
    const files = { "model.bin": new Uint8Array(99), "todo.txt": "Buy milk." };
    expect((await probe({ files: () => files })).defects).toMatchObject([{ code: "unreadable-file" }]);
    const result = await probe({ files: () => ({ ...files, "description.md": "model.bin holds starting weights." }) });
    expect(result.defects).toEqual([]);
    expect(result.warnings.map((warning) => warning.code)).toEqual(["unreadable-file", "unlisted-file"]);
    expect(result.notChecked).toEqual([expect.stringContaining("model.bin"), expect.stringContaining("todo.txt")]);
  });
});

describe("a panel whose shops differ hugely in size", () => {
  /** Twenty shops over forty months, of which the last ten are tested. */
  const panel = (other: (row: Row, rows: Row[]) => number | undefined): Case => ({
    add: ({ id }, d) => {
      const [month, shop] = [Math.floor((Number(id) - 1000) / 20), Number(id) % 20];
      return { month, shop: `s${shop}`, y: Number((100 * (1 + shop) + 30 * d.normal()).toFixed(2)) };
    },
    derive: (row, rows) => ({ other: other(row, rows) ?? "" }),
    spec: { split: { kind: "time", column: "month" } },
  });

  test("a label from beyond the horizon is no leak", async () => {
    const { defects } = await probe(panel(({ id }, rows) => rows[Number(id) - 1000 - 10 * 20]?.y));
    expect(defects).toEqual([]);
  });

  test("a noisy copy that tells more than the shop's past is one", async () => {
    const { defects } = await probe(panel(({ y }) => y + 20 * Math.sin(1000 * y)));
    expect(defects.flatMap(({ columns }) => columns)).toContain("other");
  });
});

describe("shops of 10 to 400 rows, of which two each are tested", () => {
  async function blamed(summary: (rows: Row[]) => number): Promise<string[]> {
    const random = seededRandom("large shops");
    const rows = Array.from({ length: 80 }, (_, shop) => {
      const own = Array.from({ length: [10, 140, 140, 400][shop % 4] ?? 0 }, (_, at) => {
        const a = Number(bell(random).toFixed(3));
        const y = Number((20 + (shop % 3) + a + bell(random)).toFixed(2));
        return { id: `k${Math.floor(random() * 2 ** 48)}`, shop: `s${shop}`, a, y, isTest: at < 2 };
      });
      const p = summary(own).toFixed(4);
      return own.map((row) => ({ ...row, p }));
    }).flat();
    const side = (tested: boolean) =>
      shuffled(rows, random).flatMap(({ isTest, ...row }) => (isTest === tested ? [row] : []));
    const { defects } = await runGate(leakGate, await taskWith({ train: side(false), test: side(true) }));
    return defects.flatMap(({ columns }) => columns);
  }

  test("a shop's mean gives its test labels away, unless it is of the training rows alone", async () => {
    expect(await blamed(meanOf)).toEqual(["p"]);
    expect(await blamed((rows) => meanOf(rows.filter(({ isTest }) => !isTest)))).toEqual([]);
  });
});
