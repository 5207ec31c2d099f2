/** The lower-case words of a name, split at punctuation and at camelCase humps. */
export function wordsOf(name: string): string[] {
  return (
    name
      .normalize("NFC")
      .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? []
  );
}

/** What one of the things that a word names may be called: city, status, movie, or species itself. */
export function singularsOf(word: string): string[] {
  return [...new Set([word.replace(/ies$/, "y"), word.replace(/s$/, ""), word.replace(/(?<=[hsxz])es$/, ""), word])];
}

/** A file's name without its folder and extension. */
export function stemOf(path: string): string {
  return (path.split("/").at(-1) ?? path).replace(/(?<=.)(\.tar)?\.[a-z][a-z0-9]*$/i, "");
}

export function extensionOf(path: string): string {
  return /[^/]\.([a-z0-9]+)$/i.exec(path)?.[1]?.toLowerCase() ?? "";
}

/** What is left of a table's path without its format and shard: the same for csv/train.csv and train-00000-of-00002.parquet. */
export function withoutFormat(path: string): string {
  const bare = path.replace(/(-\d{5}-of-\d{5}(-[\da-f]+)?)?\.\w+(\.gz|\.bz2)?$/i, "");
  return wordsOf(bare)
    .filter((word) => !/^(data|csv|tsv|jsonl?|parquet)$/.test(word))
    .join(" ");
}

/** Whether a file marks its folder as a software project. */
export function isCode(path: string): boolean {
  return /\.(py|ipynb)$/.test(path);
}

export function depthOf({ name }: { name: string }): number {
  return name.split("/").length;
}

/** Lower-case ASCII letters and digits with single hyphens; empty if the text has none. */
export function slugOf(text: string): string {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return (plain.match(/[a-z0-9]+/g) ?? []).join("-");
}

/** The name, with a number added if it is taken. SQL ignores letter case, so this does too. */
export function freeName(name: string, taken: readonly string[]): string {
  const used = new Set(taken.map((other) => other.toLowerCase()));
  let candidate = name;
  for (let number = 2; used.has(candidate.toLowerCase()); number++) candidate = `${name}_${number}`;
  return candidate;
}

/** Whether a word names one side of a ready-made split. */
export function isSplitWord(word: string): boolean {
  return /^(train(ing)?|test(ing)?|dev|val|valid|validation|eval|holdout)(set)?\d*$/i.test(word);
}

/** Whether a word is one of the commonest that examples are labelled with. */
export function isVerdictWord(word: string): boolean {
  return /^(pos(itiv\w*)?|neg(ativ\w*)?|neu(tra?l?)?|ang(er|ry)|happ(y|iness)|joy|sad(ness)?|fear(ful)?|disgust(ed)?|surprised?|calm|real|fake|spam|ham|healthy|normal|abnormal)$/i.test(
    word,
  );
}

export function isIdName(name: string): boolean {
  return /(^| )id$|^(id .*|index|row|key|column1)$/.test(wordsOf(name).join(" "));
}

/** Names for subjects who have many rows each. A model that recognises a subject has learnt nothing about a new one. */
const SUBJECT_WORDS = [
  ...["subject", "patient", "participant", "person", "individual", "speaker", "author", "writer", "respondent"],
  ...["user", "customer", "client", "student", "household", "animal", "donor", "session"],
];
const SUBJECT_NAME = new RegExp(
  `^(id )?(${SUBJECT_WORDS.join("|")}) ?(id|uuid|guid|key|code|index|idx|no|nr|num|number|name)?$`,
);

/** Whether a column's name says that it tells subjects apart: `patient` or `user_id`, but not `customer_age`. */
export function isSubjectName(name: string): boolean {
  return SUBJECT_NAME.test(wordsOf(name).join(" "));
}
