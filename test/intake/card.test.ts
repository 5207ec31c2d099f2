import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readCard } from "../../intake/card/card.ts";
import { hasOtherCodes } from "../../intake/card/codes.ts";
import { columnLines } from "../../intake/card/lines.ts";
import { columnNamesIn } from "../../intake/card/names.ts";
import { storyOf, titleIn } from "../../intake/card/story.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

const linesIn = (text: string, ...names: string[]) => Object.fromEntries(columnLines(text, names));
const story = (text: string) => storyOf({ file: "README.md", text });

describe("a column's line", () => {
  test.each([
    "Columns: a (first), wind_speed (in knots (mean)), b (last).",
    "- `wind_speed`: in knots (mean)",
    "* **wind_speed** (float): in knots\n  (mean)\n* b: last",
    "- **Wind speed:** in knots (mean)",
    "- `wind_speed` in knots (mean)",
    "  * wind_speed. in knots (mean).",
    "3. Wind speed - in knots (mean).",
    "7. Attribute Information:\n   1) WIND-SPEED -- in knots (mean)\n8. Missing Attribute Values: none",
    "wind_speed\tin knots (mean)\r\nb\tlast",
    "wind_speed = in knots (mean)",
    "| name | type | meaning |\n|---|---|---|\n| wind_speed | float | in knots (mean) |",
    "Name | Description | Where it was taken\n---|---|---\nwind_speed | in knots (mean) | on the roof of the lighthouse",
    "[,1] |  `wind_speed` |  numeric |  in knots\n(mean)\n---|---|---|---",
    "### Format\n\n`wind_speed`\n\n    \n\na numeric vector giving in knots\n(mean).\n\nb\n\n    \n\nlast",
    "wind_speed\n: in knots (mean)\nb\n: last",
    "gales   package:sea   R Documentation\n\nGales\n\nFormat:\n\n     ‘wind_speed’\n          a number denoting in knots\n          (mean).\n\n     b\n          last",
    "gales   package:sea   R Documentation\n\nGales\n\nFormat:\n\n        • ‘wind_speed’: in knots\n          (mean)\n\nExamples:\n\n     wind = 3",
    "## Fields\n\n### wind_speed\n\nin knots (mean)",
    "---\nfields:\n- name: wind_speed\n  description: in knots (mean)\n---\n",
    "Here a is the first, wind_speed is in knots (mean), and b is the last.",
  ])("is found in %j", (text) => {
    expect(linesIn(text, "wind_speed", "wind")).toEqual({ wind_speed: "in knots (mean)" });
  });

  test.each(
    ["q1, q2 and q3", "q1-q3", "q1-3", "`q1` to `q3`", "q1, ..., q3", "q*", "q<n>"].map((term) =>
      term.replaceAll("q", "ask"),
    ),
  )("is shared by the columns of %j, unless one has its own", (term) => {
    const lines = linesIn(`- ${term}: an answer\n- ask2: the second`, "ask1", "ask2", "ask3", "asked");
    expect(lines).toEqual({ ask1: "an answer", ask2: "the second", ask3: "an answer" });
  });

  const manualPage = (...entries: string[][]) =>
    entries.map(([term, meaning]) => `${term}\n\n    \n\n${meaning ? `${meaning}\n\n` : ""}`).join("");

  test.each([
    "  * **tow:**\n\n  * **net.2:**\n\n  * **depth:** in fathoms\n\n  * **crew:** hands aboard",
    "  * tow \n\n  * crew, hands aboard\n\n  * depth, in fathoms",
    "tow\n\nnet.2\n\n- depth: in fathoms",
    "```\ntow\tnet.2\tdepth\n1\t2\t3\n```\n\n- depth: in fathoms",
    manualPage(["tow"], ["net.2"], ["crew"], ["depth", "in fathoms"]),
    manualPage(["haul", "Tow (count)"], ["crew", "hands aboard"], ["depth", "in fathoms"], ["net.2"]),
    "`Tow` | a data frame\n---|---\n\n- depth: in fathoms\n- net.2: `tow`",
    "haul | tow | one cast\n---|---|---\nnet.2 | |\ndepth | | in\n|  fathoms",
  ])("is never another's in %j", (text) => {
    expect(linesIn(text, "tow", "net.2", "depth")).toEqual({ depth: "in fathoms" });
  });

  test.each([
    ["w", "Columns: id (key), t, h, w (heat, damp and wind)."],
    ["origin", "Origin: a copy from a mirror."],
    ["language", "---\nlanguage: en\n---\n"],
    ["depth", "depth\n\n    \n\na numeric vector"],
    ["depth", "## Examples\n\n    depth = read(file)"],
    ["depth", "We went down.\nDepth, as it turned out, was no help."],
  ])("of %s is not in %j", (name, text) => {
    expect(linesIn(text, name, "h")).toEqual({});
  });
});

test.each([
  ["tides| R Documentation\n---|---\n\n## Tides at Two Ports\n\n### Description\n\nHeights.", "Tides at Two Ports"],
  [
    "tides   package:sea   R Documentation\n\nTides at\nTwo Ports\n\nDescription:\n\n     Heights.",
    "Tides at Two Ports",
  ],
  ["# Dataset Card for Tides\n\n- title: the name of the port", "Tides"],
  ["---\npretty_name: 'Tides'\n---\n# Other", "Tides"],
  ["1. Title of Database: Tides\n\n2. Sources: none", "Tides"],
  ["Tides\n=====\n", "Tides"],
  ["## Context\n\nHeights.", undefined],
])("the title of %j", (text, title) => {
  expect(titleIn(text)).toBe(title);
});

test.each([
  [
    "Sales by day (day.csv), in two files without a header row. See notes.txt. Prices are net (no tax).",
    "Sales by day. Prices are net (no tax).",
  ],
  ["---\ntags:\n- sales\nsize: small\n---\n# Title\n\nSales by day.", "Sales by day."],
  ["# Title\n\nOne.\nTwo.\n\nColumns: a, b\nLicence: MIT", "One. Two."],
  [
    "t| R Documentation\n---|---\n\n## T\n\n### Description\n\nThe `t` data frame has 9 rows. Tides at _two_ ports\n\n### Usage\n\n    t\n\n### Source\n\nA book.",
    "Tides at two ports.",
  ],
  [
    "# T\n\n## Table of Contents\n- [A](#a)\n\n### Dataset Summary\n\n[Tides](https://example.org) by hour.",
    "Tides by hour.",
  ],
  ["1. Title: T\n\n4. Relevant Information:\n   Tides by\n   hour.\n\n5. Number of Instances: 9", "Tides by hour."],
  [
    "# T\n\nTides by hour. Its fields are\n\nport\n\n    \n\nWhere it was read\n\nhigh\n\n    \n\nIn feet",
    "Tides by hour.",
  ],
])("the story of %j", (text, told) => {
  expect(story(text)).toBe(told);
});

test.each([
  "The columns are\n\n```\nspan,mass,class\n```",
  "Column 1: span (cm)\r\nColumn 2: mass (g)\r\nColumn 3: class",
  "Fields:\n0. span\n1. mass\n2. class",
  "## Attributes\n\n1\tspan\n2\tmass\n3\tclass",
  "| # | Column | Meaning |\n|---|---|---|\n| 1 | span | x |\n| 2 | mass | y |\n| 3 | class | z |",
  "## Columns\n\nspan: in cm\nmass: in g\nclass: a or b\n\nLicence: MIT",
  "It has these variables:\n\n- span: from tip\n  to tip\n\n- mass\n- class:\n  - a\n  - b",
  "Variables:\n\nspan\n: in cm\n\nmass\n: in g\n\nclass\n: a or b",
  "---\ndataset_info:\n  features:\n  - name: span\n    dtype: int\n  - name: mass\n  - name: class\n---\n",
  "@attribute span real\n@attribute mass real\n@attribute class {a,b}",
  "Attributes:\n 1) span\n 2) mass\n\nThe last column is the class.",
])("a headerless file gets its names from %j", (text) => {
  expect(columnNamesIn(text, 3)).toEqual(["span", "mass", "class"]);
});

test.each([
  ["Was it wet? 1=yes or 2=no", "0 1", true],
  ["(1) for calm, (2) for choppy and (3) for rough", "0.0 1.0 2.0", true],
  ["calm = 1, rough = 2", "calm rough", true],
  ["1 = wet, 0 = dry", "true false", false],
  ["from 0=calm to 3=rough", "0 1 2 3", false],
  ["1: calm, 2: rough, 9: not seen", "1 2", false],
  ["=1 if month == 12", "0 1", false],
])("%j has other codes than %s: %s", (line, values, expected) => {
  const top = values.split(" ").map((value) => ({ value, count: 1 }));
  expect(hasOtherCodes(line, { top, distinct: top.length })).toBe(expected);
});

test("a range of numbers names several columns of a headerless file", () => {
  expect(columnNamesIn("Attributes:\n1) kind\n2-3) band: its energy", 3)).toEqual(["kind", "band_1", "band_2"]);
});

describe("licence and credit", () => {
  async function cardOf(files: Record<string, string>, firstRules = false) {
    const folder = await tempFolder();
    await writeFiles(folder, files);
    const found = Object.keys(files).map((name) => ({ name, path: join(folder, name), bytes: 1 }));
    return readCard(found, undefined, firstRules);
  }
  const tabled =
    "## Moths\n### Sources\n| who | where |\n|:--|:--|\n| Field Club | Kent |\n### Licenses\n| id |\n|--|\n| CC0 |";

  test.each([
    [tabled, "CC0"],
    ["## License\n\nThe code is under MIT.\n\nThe data is shared under CC0.", "The data is shared under CC0"],
    ["## License\n\nIt is licensed under:\n\n[CC BY-NC 4.0][cc].\n\n[cc]: x", "CC BY-NC 4.0"],
    ['## Licence\n\n<a href="x"><img src="y" /></a><br />Under <a href="x">CC BY 4.0</a>.', "Under CC BY 4.0"],
    ["Moths. The counts are shared under\nCC BY 4.0. Enjoy.", "The counts are shared under CC BY 4.0"],
    ["Moths. They are for academic use only.", "They are for academic use only"],
    ["Our code is released under the MIT licence.", undefined],
    ["Counts are available under each site's folder.", undefined],
  ])("the licence of %j", async (text, licence) => {
    expect((await cardOf({ "README.md": text }))?.licence).toBe(licence);
  });

  test("a licence file that opens with no licence's name is pointed to", async () => {
    expect((await cardOf({ LICENSE: "Ask the club first." }))?.licence).toBe("see the source's LICENSE");
    expect((await cardOf({ LICENSE: "\n MIT License\n" }))?.licence).toBe("MIT License");
  });

  test("a BibTeX entry gives its title, and a notice in code marks is no story", async () => {
    const cite = "## Citation\nPlease cite:\n```\n@misc{lee20,\n  title={Leaves of {K}ent},\n  year={2020}\n}\n```\n";
    const text = `# Leaves\n\n\`\nSome files are gone. But most remain.\n\`\n\nLeaves by width.\n\n${cite}`;
    expect((await cardOf({ "README.md": text }))?.credit).toBe('The authors of "Leaves of Kent"');
    const apart = await cardOf({ "README.md": text.replace("cite:\n```", "cite:\n\n```bibtex") });
    expect(apart?.credit).toBe('The authors of "Leaves of Kent"');
    expect(story(text)).toBe("Leaves by width.");
  });

  test("a page that credits each of its tables apart gives none the first one's credit", async () => {
    const text = "## Moths\n\n### Source\n\n* `kent`: the Field Club\n\n* `fife`: a vicar";
    expect(await cardOf({ "README.md": text })).not.toHaveProperty("credit");
  });

  test("a table of credit gives its cells, except by the first rules, which old tasks are rebuilt with", async () => {
    expect((await cardOf({ "README.md": tabled }))?.credit).toBe("Field Club, Kent");
    expect(await cardOf({ "README.md": tabled }, true)).toEqual({
      file: "README.md",
      text: tabled,
      credit: "| who | where | |:--|:--| | Field Club | Kent |",
    });
  });
});

test("a story in reStructuredText has none of its markup", () => {
  const text =
    "=====\nCells\n=====\n\nImages of white blood cells.\n\n.. image:: cells.png\n   :align: center\n\nWarning\n^^^^\nFew.";
  expect([titleIn(text), story(text)]).toEqual(["Cells", "Images of white blood cells."]);
});

test("neither a citation nor a table of statistics says what a column means", () => {
  const text =
    "| | en | de |\n|---|---|---|\n| Question |  11.5 |  13.4 |\n\n@article{a,\n  title = {On transfer},\n}\n\n- year: of the match";
  expect(linesIn(text, "question", "title", "year")).toEqual({ year: "of the match" });
});

test("a story is found under a decorated heading, without the links to translations or a citation", () => {
  const card =
    "# Taps\n\n[English](#) | [Deutsch](de.md)\n\n## 📋 Description\n\nTaps on a phone.\n```\n@misc{taps,\n}\n```\n";
  expect(story(card)).toBe("Taps on a phone.");
});

test("a section's heading and a sentence's last word describe no column", () => {
  const text = "# Shops\n\n## Description\n\nShops of the bay\narea.  They were asked twice.\n";
  expect(linesIn(text, "Region.Description", "AREA")).toEqual({});
});

test("a story says nothing of the source's own test set", () => {
  expect(story("# Owls\n\nOwls were weighed. The test set has drifted.\n")).toBe("Owls were weighed.");
});
