import { inputError } from "../../runtime/errors.ts";
import { firstBytes, firstLines, openText, textLines } from "../delimited/text.ts";
import { extensionOf, isSplitWord, wordsOf } from "../names.ts";
import { quoted } from "../wording.ts";
import { type DataFile, type ReadContext, type Reader, START_BYTES } from "./reader.ts";
import { jsonNumber } from "./values.ts";

interface Row {
  labels: string[];
  query: string | undefined;
  indices: number[];
  values: string[];
}

/** What the columns of some files must hold. */
interface Survey {
  indices: Set<number>;
  hasQueries: boolean;
  hasLabelLists: boolean;
}

const EXTENSIONS = /^(libsvm|svmlight|svm)$/;
const NUMBER = /^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)$/i;
const CLOCK = /^\d\d?:[0-5]\d$/;
/** The words that tell apart the files of one dataset, as in `a1a` and `a1a.t`. */
const VARIANT_WORD = /^(t|tr|vali|txt|dat|libsvm|svmlight|svm|(part|fold)?\d+|part)$/;

const fieldsOf = (line: string) => line.replace(/#.*/, "").match(/\S+/g) ?? [];

function rowOf(fields: string[]): Row | undefined {
  const [first = ""] = fields;
  const row: Row = { labels: first.includes(":") ? [] : first.split(","), query: undefined, indices: [], values: [] };
  for (const field of fields.slice(first.includes(":") ? 0 : 1)) {
    const [key = "", value = "", more] = field.split(":");
    if (key === "qid") row.query = value;
    else if (/^\d+$/.test(key) && NUMBER.test(value) && more === undefined) {
      row.indices.push(Number(key));
      row.values.push(value);
    } else return undefined;
  }
  return row.labels.every((label) => NUMBER.test(label)) ? row : undefined;
}

function accepts(extension: string, start: Buffer): boolean {
  if (EXTENSIONS.test(extension)) return true;
  // One line may be longer than the start, so its last field may be cut.
  const whole = firstLines(start);
  const lines = (whole.length > 0 ? whole : [start.toString().replace(/\S*$/, "")]).map(fieldsOf);
  const filled = lines.filter((fields) => fields.length > 0);
  const pairs = filled.flat().filter((field) => field.includes(":"));
  return !pairs.every((pair) => CLOCK.test(pair)) && filled.every(rowOf);
}

async function* rowsIn({ name, path }: DataFile, { options }: ReadContext): AsyncGenerator<Row> {
  for await (const { number, text } of textLines(await openText(path, name, options.encoding))) {
    const fields = fieldsOf(text);
    if (fields.length === 0) continue;
    const row = rowOf(fields);
    if (row === undefined) {
      const message = `In ${name}, line ${number} is not a label followed by index:value pairs: ${quoted(text)}.`;
      throw inputError("unreadable-libsvm", message, "Mend that line.");
    }
    yield row;
  }
}

const familyOf = ({ name }: DataFile) =>
  wordsOf(name)
    .filter((word) => !isSplitWord(word) && !VARIANT_WORD.test(word))
    .join();

/** A file lists only the features that it uses, so its training and test files are surveyed together. */
async function surveyFamily(file: DataFile, context: ReadContext): Promise<Survey> {
  const survey: Survey = { indices: new Set(), hasQueries: false, hasLabelLists: false };
  for (const member of (context.files ?? [file]).filter((other) => familyOf(other) === familyOf(file))) {
    if (!accepts(extensionOf(member.name), await firstBytes(member.path, START_BYTES))) continue;
    for await (const { labels, query, indices } of rowsIn(member, context)) {
      for (const index of indices) survey.indices.add(index);
      survey.hasQueries ||= query !== undefined;
      survey.hasLabelLists ||= labels.length > 1;
    }
  }
  return survey;
}

/** Each family is surveyed once in a read. */
const surveys = new WeakMap<ReadContext, Map<string, Survey>>();

export const libsvmReader: Reader = {
  accepts,
  async read(file, context) {
    const known = surveys.get(context) ?? new Map<string, Survey>();
    const survey = known.get(familyOf(file)) ?? (await surveyFamily(file, context));
    surveys.set(context, known.set(familyOf(file), survey));

    const { hasQueries, hasLabelLists } = survey;
    const features = [...survey.indices].sort((a, b) => a - b);
    const front = hasQueries ? ["label", "qid"] : ["label"];
    const isTooWide = front.length + features.length > context.limits.columns;
    const names = [...front, ...(isTooWide ? ["indices", "values"] : features.map((index) => `feature_${index}`))];
    const places = new Map(features.map((index, place) => [index, place]));
    const listOf = (numbers: string[]) => `[${numbers.map((number) => jsonNumber(String(Number(number))))}]`;
    async function* rows() {
      for await (const { labels, query = "", indices, values } of rowsIn(file, context)) {
        const cells = isTooWide ? [`[${indices}]`, listOf(values)] : features.map(() => "0");
        if (!isTooWide) for (const [at, index] of indices.entries()) cells[places.get(index) ?? 0] = values[at] ?? "";
        yield [hasLabelLists ? listOf(labels) : (labels[0] ?? ""), ...(hasQueries ? [query] : []), ...cells];
      }
    }
    const note = isTooWide
      ? `Its ${features.length} features are too many for columns, so "indices" lists those that a row has, and "values" their values.`
      : "Read as LIBSVM: a feature that a row leaves out is 0.";
    return [{ ...(await context.staging.stageRows(rows(), names.length)), file: file.name, names, notes: [note] }];
  },
};
