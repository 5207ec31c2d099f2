import { type HeldoutError, inputError } from "../../runtime/errors.ts";
import { literal } from "../../runtime/sql.ts";
import { openText, type TextFile, textLines } from "../delimited/text.ts";
import { checkWidth } from "../limits.ts";
import { quoted } from "../wording.ts";
import type { Reader } from "./reader.ts";

interface Attribute {
  name: string;
  isNominal: boolean;
  /** The value that a sparse row leaves out. */
  omitted: string;
  /** As Java's SimpleDateFormat writes it. */
  dateFormat?: string;
}

const QUOTED = String.raw`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`;
const ATTRIBUTE = new RegExp(String.raw`^@attribute\s+(${QUOTED}|[^\s{]+)\s*(.*)$`, "i");
const COMMA_CELL = new RegExp(String.raw`\s*((?:\d+\s+)?(?:${QUOTED})\s*|[^,]*),`, "gy");
const SPACED_CELL = new RegExp(String.raw`${QUOTED}|[^\s,]+`, "g");
const WHOLLY_QUOTED = new RegExp(`^(?:${QUOTED})$`);
const BEFORE_COMMENT = new RegExp(String.raw`^(?:${QUOTED}|[^%'"]|(?<=[^\s,'"}])%)*(?<![^\s,'"}])(?=%)`);
const WEIGHT = /,\s*\{[\d.eE+-]+\}$/;
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };
const DATE_FIELDS: Record<string, string> = {
  ...{ yyyy: "%Y", yy: "%y", MMMM: "%B", MMM: "%b", MM: "%m", M: "%m", dd: "%d", d: "%d", EEEE: "%A", EEE: "%a" },
  ...{ HH: "%H", H: "%H", hh: "%I", h: "%I", mm: "%M", ss: "%S", SSS: "%g", a: "%p" },
};

function unquoted(cell: string): string {
  if (!WHOLLY_QUOTED.test(cell)) return cell === "?" ? "" : cell;
  return cell.slice(1, -1).replace(/\\([nrt'"%\\])/g, (_, letter: string) => ESCAPES[letter] ?? letter);
}

function splitAtCommas(text: string): string[] {
  return Array.from(`${text},`.matchAll(COMMA_CELL), ([, cell = ""]) => cell.trim());
}

function withoutComment(line: string): string {
  return ((line.includes("%") ? BEFORE_COMMENT.exec(line)?.[0] : undefined) ?? line).trim();
}

function fault(file: TextFile, line: number, problem: string, remedy = "Mend that line."): HeldoutError {
  return inputError("unreadable-arff", `In ${file.name}, line ${line} ${problem}.`, remedy);
}

async function readHeader(file: TextFile): Promise<{ attributes: Attribute[]; dataLine: number }> {
  const attributes: Attribute[] = [];
  for await (const { number, text } of textLines(file)) {
    const line = text.trim();
    if (/^@data\b/i.test(line) && attributes.length > 0) return { attributes, dataLine: number };
    const [, name, type = ""] = ATTRIBUTE.exec(line) ?? [];
    if (name === undefined) continue;
    if (/^relational\b/i.test(type))
      throw fault(file, number, "declares a relational attribute", "Flatten the bags into rows, and save it again.");
    const isNominal = type.startsWith("{");
    const [first = ""] = splitAtCommas(type.slice(1).replace(/\}[^}]*$/, ""));
    const dateFormat = /^date\s+(.+)/i.exec(withoutComment(type))?.[1];
    attributes.push({
      name: unquoted(name),
      isNominal,
      omitted: isNominal ? unquoted(first) : /^(string|date)\b/i.test(type) ? "" : "0",
      dateFormat: dateFormat && unquoted(dateFormat),
    });
  }
  const message = `${file.name} has no @attribute lines followed by @data.`;
  throw inputError("unreadable-arff", message, "Download or export the file again.");
}

function sparseCells(line: string, attributes: Attribute[]): string[] | undefined {
  const cells = attributes.map(({ omitted }) => omitted);
  for (const pair of splitAtCommas(line.slice(1, -1)).filter(Boolean)) {
    const [, index, value] = /^(\d+)\s+(.+)$/.exec(pair) ?? [];
    if (value === undefined || Number(index) >= cells.length) return undefined;
    cells[Number(index)] = unquoted(value);
  }
  return cells;
}

/** Weka takes tabs and spaces for commas. Other writers leave spaces in values unquoted, so commas are tried first. */
function denseCells(line: string, width: number): string[] | undefined {
  const byCommas = splitAtCommas(line);
  const cells = byCommas.length === width ? byCommas : line.match(SPACED_CELL);
  return cells?.length === width ? cells.map(unquoted) : undefined;
}

/** The format for strptime, if it has a year and no field that heldout does not know, such as a zone. */
function strptimeFormat(format: string): string | undefined {
  let isKnown = format.includes("y");
  const translated = format.replace(/'([^']*)'|([a-zA-Z])\2*/g, (field, text: string | undefined) => {
    isKnown &&= text !== undefined || field in DATE_FIELDS;
    return text ?? DATE_FIELDS[field] ?? "";
  });
  return isKnown ? translated : undefined;
}

export const arffReader: Reader = {
  accepts: (extension, start) =>
    extension === "arff" || /^\s*(%.*[\r\n]\s*)*@relation\s/i.test(start.toString().replace(/^\ufeff/, "")),
  async read({ name, path }, { staging, options, limits }) {
    const file = await openText(path, name, options.encoding);
    const { attributes, dataLine } = await readHeader(file);
    const width = attributes.length;
    checkWidth(name, width, limits);
    let hasWeights = false;
    async function* rows() {
      for await (const { number, text } of textLines(file)) {
        const whole = number > dataLine ? withoutComment(text) : "";
        if (whole === "") continue;
        const line = whole.replace(WEIGHT, "");
        hasWeights ||= line !== whole;
        const cells = /^\{.*\}$/.test(line) ? sparseCells(line, attributes) : denseCells(line, width);
        if (!cells) throw fault(file, number, `does not fit the ${width} attributes: ${quoted(line)}`);
        yield cells;
      }
    }
    const staged = await staging.stageRows(rows(), width);
    for (const [index, { dateFormat }] of attributes.entries()) {
      const format = dateFormat && strptimeFormat(dateFormat);
      if (!format) continue;
      const parsed = `try_strptime(c${index}, ${literal(format)})::VARCHAR`;
      await staging.database.run(`UPDATE ${staged.table} SET c${index} = coalesce(${parsed}, c${index})`);
    }
    return [
      {
        ...staged,
        file: name,
        names: attributes.map((attribute) => attribute.name),
        types: attributes.map(({ isNominal }) => (isNominal ? "text" : undefined)),
        notes: hasWeights ? ["Left out the rows' weights."] : [],
      },
    ];
  },
};
