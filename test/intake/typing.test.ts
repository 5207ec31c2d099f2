import { describe, expect, test } from "vitest";
import type { IntakeOptions } from "../../intake/types.ts";
import { readCsv, refusal } from "./support.ts";

function readColumn(cells: string[], options: IntakeOptions = {}, name = "x") {
  const delimiter = options.delimiter ?? "\t";
  const lines = cells.map((cell, row) => `${row}${delimiter}"${cell.replaceAll('"', '""')}"`);
  return readCsv([`n${delimiter}${name}`, ...lines].join("\n"), { header: true, ...options });
}

describe("types describe the data", () => {
  test.each<[string[], string, unknown[]?]>([
    [["1.0", "2.00", "1E+3"], "integer", [1, 2, 1000]],
    [["1", "2.5", "3.38e-005", ".5"], "number", [1, 2.5, 0.0000338, 0.5]],
    [["1,234.5", "12", "-1,000,000"], "number", [1234.5, 12, -1e6]],
    [["1.234,5", "0,25"], "number", [1234.5, 0.25]],
    [["1\u00a0234,5", "7,25"], "number", [1234.5, 7.25]],
    [["(5)", "−6", "7-", "8"], "integer", [-5, -6, -7, 8]],
    [["$1,200", "$35", "-$4"], "integer", [1200, 35, -4]],
    [["12.5%", "7%"], "number", [12.5, 7]],
    [["１２．５", "－３", "4"], "number", [12.5, -3, 4]],
    [["5 kg", "6 lb"], "text"],
    [["007", "12"], "text"],
    [["99999999999999999999", "1"], "text"],
    [["1_000", "0x1F"], "text"],
    [["1", "NA", "?", "n/a", "NaN", "#DIV/0!", ""], "integer", [1, null, null, null, null, null, null]],
    [["FR", "NA", "None"], "text"],
    [["NA", "None"], "text"],
    [["Yes", "No", "None"], "text"],
    [["TRUE", "FALSE", "NA", "true", "TRUE"], "boolean", ["TRUE", "FALSE", null, "TRUE", "TRUE"]],
    [
      ["1", "True", "FALSE", "0", "true", "True", "NA"],
      "boolean",
      ["True", "True", "FALSE", "FALSE", "True", "True", null],
    ],
    [["Y", "no", "yes", "N"], "boolean", ["yes", "no", "yes", "no"]],
    [["yes", "no", "0"], "text"],
    [["M", "F"], "text"],
    [["31/01/2024", "1/2/2024", "NA"], "date", ["2024-01-31", "2024-02-01", null]],
    [["1/31/24", "1/2/24"], "date", ["2024-01-31", "2024-01-02"]],
    [["01.02.2024"], "date", ["2024-02-01"]],
    [["March 5, 2024", "05-Apr-24", "Tue, 7 May 2024"], "date", ["2024-03-05", "2024-04-05", "2024-05-07"]],
    [["2024-01-31 00:00:00", "2024/02/01"], "date", ["2024-01-31", "2024-02-01"]],
    [["2024-01-31T10:00:00+02:00", "2024-01-31T10:00:00Z"], "datetime", ["2024-01-31 10:00:00", "2024-01-31 10:00:00"]],
    [["1/13/2024 3:04 PM", "2024-01-14 01:02:03.5"], "datetime", ["2024-01-13 15:04:00", "2024-01-14 01:02:03.5"]],
    [["2024-01-31 00:00:00-05:00", "2024-07-01 00:00:00-04:00"], "date", ["2024-01-31", "2024-07-01"]],
    [["9:30", "15:00:05"], "time", ["09:30:00", "15:00:05"]],
    [["2024-02-30", "2024-01-01"], "text"],
    [["13/01/2024", "01/13/2024"], "text"],
    [["1.2.10", "1.3.11"], "text"],
    [["4,27", "3,14,20", "27"], "list", [["4", "27"], ["3", "14", "20"], ["27"]]],
    [["4,27", "27", "4"], "list", [["4", "27"], ["27"], ["4"]]],
    [["70,5", "81", "65,2"], "number", [70.5, 81, 65.2]],
    [['["a", "b,c"]', "[]", "[1]"], "list", [["a", "b,c"], [], ["1"]]],
    [
      ["[ 1.  -2.5e-1]", "[nan, 3]", "{4,5}"],
      "list",
      [
        ["1.", "-2.5e-1"],
        [null, "3"],
        ["4", "5"],
      ],
    ],
    [["['a', \"it's\"]", "['b']"], "list", [["a", "it's"], ["b"]]],
    [["joy|fear", "fear|awe", "awe|joy", "joy"], "list", [["joy", "fear"], ["fear", "awe"], ["awe", "joy"], ["joy"]]],
    [["Austin, TX", "Dallas, TX", "Waco, TX", "Reno, NV"], "text"],
    [["Cafe\u0301", "Café", "a\u00a0b"], "text", ["Café", "Café", "a b"]],
    [[" a sentence keeps its spaces for offsets "], "text"],
  ])("%j is %s", async (cells, type, values) => {
    const table = await readColumn(cells);
    expect([table.types.x, table.values.x]).toEqual([type, values ?? cells]);
  });

  test("numbers are dates only under a date's name", async () => {
    expect((await readColumn(["45322", "45323"], {}, "Order Date")).values["Order Date"]).toEqual([
      "2024-01-31",
      "2024-02-01",
    ]);
    expect((await readColumn(["45322.5"], {}, "date")).values.date).toEqual(["2024-01-31 12:00:00"]);
    expect((await readColumn(["20240131"], {}, "date")).values.date).toEqual(["2024-01-31"]);
    expect((await readColumn(["45322", "45323"], {}, "salary")).types.salary).toBe("integer");
  });

  test("--missing applies to text too, and changes are noted", async () => {
    const table = await readCsv("a,b\n-999,?\n2,x\nNA,y\n", { missing: ["-999", "?"] });
    expect(table.values).toEqual({ a: [null, 2, null], b: [null, "x", "y"] });
    expect(table.notes).toEqual([
      'In "a", read 1 value as missing, as --missing asks.',
      'In "a", read "NA" (1 row) as missing.',
      'In "b", read 1 value as missing, as --missing asks.',
    ]);
  });

  test("labels that differ only in case within one file are kept apart, with a note", async () => {
    const table = await readColumn(["us", "US", "us"]);
    expect(table.values.x).toEqual(["us", "US", "us"]);
    expect(table.said).toContain("kept apart");
  });
});

test("one value far outside the sample decides a column", async () => {
  const rows = Array.from({ length: 50_000 }, () => "1,1,1,,01/02/2024,2024-01-01,x");
  rows[49_997] = '2.7,00123,many,5,01/13/2024,2024-01-01 10:00,"a,b"';
  const table = await readCsv(["decimal,zeros,word,rare,day,moment,quoted", ...rows].join("\n"));
  expect(Object.values(table.types)).toEqual(["number", "text", "text", "integer", "date", "datetime", "text"]);
  expect(Object.values(table.values).map((column) => column[49_997])).toEqual([
    2.7,
    "00123",
    "many",
    5,
    "2024-01-13",
    "2024-01-01 10:00:00",
    "a,b",
  ]);
  expect(table.values.day?.[0]).toBe("2024-01-02");
  expect(table.said).toContain('because of "many" (data.csv, line 49999)');
});

describe("prices that are whole for many rows and then have a decimal comma", () => {
  const rows = Array.from({ length: 30_000 }, (_, row) => `${1 + (row % 99)}`);
  const late = ["30,25", "12,50", "7,75", "64,25"];

  test("are numbers in a file separated by semicolons", async () => {
    const table = await readColumn([...rows, ...late], { delimiter: ";" });
    expect(table.values.x?.slice(-5)).toEqual([3, 30.25, 12.5, 7.75, 64.25]);
  });

  test("ask for a flag in any other, as do labels that a late value contradicts", async () => {
    expect(await refusal(readColumn([...rows.slice(0, 3000), ...late]))).toMatch(/^ambiguous-number/);
    const labels = Array.from({ length: 3000 }, (_, row) => ["4,27", "27", "4"][row % 3] ?? "");
    expect(await refusal(readColumn(labels.with(2998, "27,4")))).toMatch(/^ambiguous-number/);
  });
});

test.each<[string, string[], unknown[] | undefined]>([
  ["one place", ["2024-01-31T18:00:00-08:00", "2024-07-31T18:30:00-07:00"], undefined],
  ["several places", ["2024-01-31T18:00:00-08:00", "2024-07-31T18:30:00+05:30"], [-8, 5.5]],
  ["an hour that repeats", ["2024-11-03T01:30:00-07:00", "2024-11-03T01:30:00-08:00"], [-7, -8]],
])("moments from %s keep their local clock, and their offset where it is needed", async (_, cells, offsets) => {
  const { values } = await readColumn(cells);
  expect(values.x).toEqual(cells.map((cell) => cell.slice(0, 19).replace("T", " ")));
  expect(values.x_utc_offset).toEqual(offsets);
});

test("text without spaces is counted in words, and kept exactly as prose is", async () => {
  const cells = [" この映画は最後まで本当に面白かった", "อาหารร้านนี้อร่อยมากและบริการดีจริงๆ"];
  const table = await readColumn(cells);
  expect(table.values.x).toEqual(cells);
  expect(table.columns[1]?.meanLength).toBeGreaterThan(5);
  expect((await readColumn(["東京", "大阪府"])).columns[1]?.meanLength).toBe(1);
});

describe("an ambiguous value stops the read until a flag settles it", () => {
  test.each<[string[], IntakeOptions, IntakeOptions, unknown[]]>([
    [["01/02/2024", "03/04/2024"], {}, { dateOrder: "dmy" }, ["2024-02-01", "2024-04-03"]],
    [["1,234", "5"], {}, { decimal: "." }, [1234, 5]],
    [["1,234", "5"], { delimiter: "," }, { decimal: "," }, [1.234, 5]],
    [["1.234", "5"], { delimiter: ";" }, { decimal: "," }, [1234, 5]],
    [["1,2", "2", "1"], {}, { decimal: "." }, [["1", "2"], ["2"], ["1"]]],
  ])("%j", async (cells, saved, flags, values) => {
    const message = await refusal(readColumn(cells, saved));
    expect(message).toContain(`data.csv, line 2, "${cells[0]}" in column "x"`);
    expect(message).toContain(flags.dateOrder ? "--date-order" : "--decimal");
    expect((await readColumn(cells, { ...saved, ...flags })).values.x).toEqual(values);
  });

  test("unless another column does", async () => {
    const table = await readCsv("a;b;from;to\n1.234;0,5;01/02/2024;25/02/2024\n5;1,25;03/04/2024;05/04/2024\n");
    expect(table.values).toMatchObject({ a: [1234, 5], from: ["2024-02-01", "2024-04-03"] });
  });
});

test("the profile gives exact counts, bounds and the commonest values", async () => {
  const { columns } = await readCsv(
    'n,at,text,tags\n3,2024-01-01 10:00,b c d,"[1,2]"\n3,,a,[2]\n-1,2024-01-02 11:30,,\n',
  );
  expect(columns).toMatchObject([
    {
      missing: 0,
      distinct: 2,
      min: -1,
      max: 3,
      top: [
        { value: "3", count: 2 },
        { value: "-1", count: 1 },
      ],
    },
    { missing: 1, min: "2024-01-01T10:00:00", max: "2024-01-02T11:30:00" },
    { missing: 1, meanLength: 2, top: [{ value: "a" }, { value: "b c d" }] },
    {
      min: null,
      meanLength: 1.5,
      top: [
        { value: "2", count: 2 },
        { value: "1", count: 1 },
      ],
    },
  ]);
});
