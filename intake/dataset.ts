import { mkdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { inputError } from "../runtime/errors.ts";
import { sha256 } from "../runtime/files.ts";
import { type Database, identifier, openDatabase } from "../runtime/sql.ts";
import { type Annotator, openAnnotator } from "./annotations/annotate.ts";
import type { ReadableKind } from "./annotations/reader.ts";
import { withArrayColumns } from "./arrays/columns.ts";
import { readCard } from "./card/card.ts";
import type { IntakeEvent } from "./events.ts";
import { type Inventory, linkFiles, takeInventory } from "./files/inventory.ts";
import { LIMITS, type Limits } from "./limits.ts";
import { attachMedia } from "./media/attach.ts";
import { type Collection, collectMedia, folderOf } from "./media/collect.ts";
import { type MediaStore, openMediaStore } from "./media/embedded.ts";
import { readFolders } from "./media/folders.ts";
import { hashAll } from "./media/hashes.ts";
import { isMediaKind, kindsReadBy } from "./media/kinds.ts";
import { extensionOf, freeName, isCode } from "./names.ts";
import type { ReadRules } from "./options.ts";
import { readParts } from "./parts.ts";
import { profileColumns } from "./profile.ts";
import { type DataFile, type ReadContext, readsArrays, type Skipped } from "./readers/reader.ts";
import { openStaging } from "./staging.ts";
import { markAnnotations } from "./tables/annotations.ts";
import { arrange, type LayoutOptions } from "./tables/arrange.ts";
import { findAsides } from "./tables/asides.ts";
import { nameClasses } from "./tables/classes.ts";
import type { Draft } from "./tables/draft.ts";
import { UnclearLayout } from "./tables/layout.ts";
import { withoutBookkeeping } from "./tables/partitions.ts";
import { findRelations } from "./tables/relations.ts";
import { findSeries } from "./tables/series.ts";
import { dropParts } from "./tables/shelf.ts";
import { joinSideBySide } from "./tables/side-by-side.ts";
import { readClassFiles } from "./texts/class-files.ts";
import type { ByLine } from "./texts/draft.ts";
import { joinLabelsById } from "./texts/labels-by-id.ts";
import { readPairedLines } from "./texts/paired-lines.ts";
import {
  type Dataset,
  derivedFolder,
  INTAKE_VERSION,
  type IntakeOptions,
  type Profile,
  type Table,
  type TestRows,
} from "./types.ts";
import { typeTable } from "./typing/type-table.ts";
import { listed } from "./wording.ts";

export interface ReadOptions extends IntakeOptions, LayoutOptions {
  /** Gets the database and any unpacked archives. What an earlier read left there is replaced. */
  workFolder: string;
  /** Reads by the rules of an earlier version, for a task that was made by them. */
  intakeVersion?: number;
  /** The target kinds whose annotations are to be read. */
  kinds?: ReadableKind[];
  limits?: Partial<Limits>;
  signal?: AbortSignal;
  onEvent?: (event: IntakeEvent) => void;
}

type Context = ReadContext & LayoutOptions & Pick<ReadOptions, "signal" | "onEvent"> & Pick<Dataset, "intakeVersion">;

const MOST_SKIPPED_ALIKE = 10;

/** Many files skipped for one reason become one entry. */
function summarize(skipped: Skipped[]): Skipped[] {
  return [...Map.groupBy(skipped, ({ file, reason }) => `${extensionOf(file)} ${reason}`).values()].flatMap((alike) =>
    alike[0] && alike.length > MOST_SKIPPED_ALIKE
      ? [
          {
            file: listed(
              alike.map(({ file }) => file),
              1,
            ),
            reason: alike[0].reason,
          },
        ]
      : alike,
  );
}

/** Sorts files into collections, with their sidecars and classes, and those that may hold tables. */
async function sortFiles(all: DataFile[], cardText: string, options: ReadRules) {
  const { files, skipped } = await withoutBookkeeping(all);
  const found = await collectMedia(files, options, { withSidecars: true, cardText });
  const collections = found.collections.map((collection) => readFolders(collection, cardText, options));
  return { collections, others: found.others, skipped: [...skipped, ...found.skipped] };
}

async function draftTables(inventory: Inventory, cardText: string, context: Context) {
  const { staging, options, intakeVersion } = context;
  const byLine: Required<ByLine> = { drafts: [], files: [], skipped: [] };
  let rest = inventory.files;
  for (const readLines of intakeVersion > 2 ? [readPairedLines, readClassFiles] : []) {
    const { drafts, files, skipped = [] } = await readLines(rest, context);
    byLine.drafts.push(...drafts);
    byLine.files.push(...files);
    byLine.skipped.push(...skipped);
    rest = rest.filter((file) => !files.includes(file) && !skipped.some((aside) => aside.file === file.name));
  }
  const { others, ...sorted } = await (intakeVersion > 1
    ? sortFiles(rest, cardText, options)
    : collectMedia(rest, options));
  const { signal, onEvent } = context;
  const { parts, skipped, recordings } = await readParts(others, context, {
    cardText,
    collections: sorted.collections,
    signal,
    onEvent,
  });
  const collections = [...sorted.collections, ...recordings];
  if (context.options.decode)
    await nameClasses(staging.database, parts, new Map(inventory.download?.description?.classes));
  if (intakeVersion > 1) await findSeries(staging.database, parts, inventory.name, options);
  const beside = await joinSideBySide(staging, parts);
  const joined = intakeVersion > 2 ? await joinLabelsById(staging, beside) : beside;
  const arranged = await arrange(joined, { ...context, collections, datasetName: inventory.name });
  let { drafts } = arranged;
  for (const collection of collections) drafts = await attachMedia(drafts, collection, cardText, context);
  for (const [at, draft] of drafts.entries()) {
    // Beside media, long lists of numbers are annotations more often than inputs.
    if (readsArrays(context) && !draft.columns.some(({ type }) => isMediaKind(type)))
      drafts[at] = await withArrayColumns(draft, context, arranged.layout?.testLacks ?? []);
  }
  const read = new Set(drafts.flatMap((draft) => draft.parts.flatMap((part) => [part.file, part.companion])));
  return {
    ...arranged,
    drafts: [...drafts, ...byLine.drafts],
    collections,
    files: [...others.filter((file) => read.has(file.name)), ...byLine.files],
    skipped: summarize([...inventory.skipped, ...byLine.skipped, ...sorted.skipped, ...skipped, ...arranged.skipped]),
  };
}

/** A name that SQL accepts without quotes, keywords aside. */
function sqlName(name: string): string {
  const plain = name
    .normalize("NFC")
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, "_")
    .replace(/^_|_$/g, "");
  return /^\p{L}/u.test(plain) ? plain : `data_${plain}`.replace(/_$/, "");
}

async function writeTables(
  database: Database,
  drafts: Draft[],
  annotator: Annotator,
  { options, intakeVersion, signal, onEvent }: Context,
): Promise<Table[]> {
  const tables: Table[] = [];
  for (const draft of drafts) {
    const name = freeName(
      sqlName(draft.name),
      tables.map((table) => table.name),
    );
    const notes = [...draft.notes, ...(await typeTable(database, draft, identifier(name), { ...options, signal }))];
    await dropParts(database, draft.parts);
    signal?.throwIfAborted();
    const columns = (await profileColumns(database, identifier(name))).map((column, index) => {
      const { type, origin, channels } = draft.columns[index] ?? {};
      const { meanLength: _, ...counts } = column;
      return {
        ...(isMediaKind(type) ? { ...counts, type, min: null, max: null } : column),
        ...(origin && { origin }),
        ...(channels && { channels }),
      };
    });
    const rows = await database.number(`SELECT count(*) FROM ${identifier(name)}`);
    const table = { name, rows, columns, sources: draft.sources, header: draft.header, notes };
    await annotator.annotate(table);
    if (intakeVersion > 1) await markAnnotations(database, table);
    tables.push(table);
    onEvent?.({ type: "table-read", table: name, rows: table.rows, columns: table.columns.length });
  }
  return tables;
}

/** A reader of annotations makes one row of an example's several, which a submission may need apart. */
async function requireTestRows(database: Database, { name, columns }: Table, testRows?: TestRows): Promise<void> {
  if (!testRows || !columns.some(({ annotates }) => annotates)) return;
  const { placeColumn, count } = testRows;
  const kept = `SELECT count(${identifier(placeColumn)}) FROM ${identifier(name)}`;
  if (columns.some((column) => column.name === placeColumn) && (await database.number(kept)) === count) return;
  throw new UnclearLayout("The rows to predict are not one for each annotated example.");
}

async function hashFiles(files: DataFile[], collections: Omit<Collection, "kind">[]): Promise<Dataset["files"]> {
  await hashAll(files);
  const hashes = files.map(({ name, sha256 = "" }) => ({ path: name, sha256 }));
  for (const collection of collections) {
    // Names are left out, so that a renamed copy of the folder is known for one.
    const sidecars = (collection.sidecars ?? []).flatMap(({ byOwner }) => [...byOwner.values()]);
    const each = await hashAll([...collection.files, ...sidecars]);
    hashes.push({ path: folderOf(collection), sha256: sha256(each.sort().join("\n")) });
  }
  return hashes;
}

/** The user's folder is never written to, so where tables held media, the other files are linked in beside those. */
async function rootOf({ root, files, cards }: Inventory, media?: MediaStore): Promise<string> {
  if (media === undefined || media.isEmpty()) return root;
  await linkFiles(
    [...files, ...cards].filter(({ name }) => !media.holders.has(name)),
    media.root,
  );
  return media.root;
}

/** Reads a file, folder or archive into typed tables in a DuckDB file, and profiles them. */
export async function readDataset(given: string, settings: ReadOptions): Promise<Dataset> {
  const { delimiter, decimal, dateOrder, encoding, header, skipRows, missing, decode = true } = settings;
  const { keepTestRows, ignoreLayout, intakeVersion = INTAKE_VERSION, signal, onEvent } = settings;
  const options: IntakeOptions = JSON.parse(
    JSON.stringify({ delimiter, decimal, dateOrder, encoding, header, skipRows, missing, decode }),
  );
  const [path, workFolder, limits] = [resolve(given), resolve(settings.workFolder), { ...LIMITS, ...settings.limits }];
  const inventory = await takeInventory(path, { workFolder, limits, signal, onEvent });
  const card = await readCard(inventory.cards, inventory.download, intakeVersion === 1);

  const [file, scratch] = [join(workFolder, "dataset.duckdb"), join(workFolder, "intake-scratch")];
  const mediaFolder = join(workFolder, "intake-media");
  for (const stale of [file, `${file}.wal`, derivedFolder(file), scratch, mediaFolder])
    await rm(stale, { recursive: true, force: true });
  await mkdir(scratch, { recursive: true });
  const database = await openDatabase(file, { temp_directory: join(scratch, "spill"), memory_limit: "900MB" });
  try {
    // These methods take a fifth of the time of writing a large table, for a file that is only scratch.
    await database.run("SET TimeZone = 'UTC'; SET disabled_compression_methods = 'alp,alprd,fsst,zstd'");
    const media = decode
      ? openMediaStore(database, mediaFolder, { limits, kinds: kindsReadBy(intakeVersion), signal })
      : undefined;
    const staging = openStaging(database, scratch);
    const rules = { ...options, firstRules: intakeVersion === 1, version: intakeVersion };
    const context = {
      staging,
      options: rules,
      limits,
      media,
      keepTestRows,
      ignoreLayout,
      oneHot: intakeVersion > 1 ? settings.oneHot : [],
      intakeVersion,
      signal,
      onEvent,
    };
    const cardText = card?.text ?? "";
    const kinds = intakeVersion > 2 ? (settings.kinds ?? []) : [];
    const annotator = await openAnnotator(kinds, inventory.files, { ...context, cardText, mediaRoot: mediaFolder });
    const { drafts, collections, files, skipped, layout, testRows } = await draftTables(
      { ...inventory, files: inventory.files.filter((file) => !annotator.claimed.has(file)) },
      cardText,
      context,
    );
    if (drafts.length === 0) {
      const reasons = skipped.slice(0, 10).map(({ file: name, reason }) => `\n  ${name}: ${reason}`);
      const remedy =
        "Give a table, such as CSV, JSON, Parquet or a workbook, or a folder of images, audio, video, signals or texts.";
      throw inputError("no-tables", `Found no table in ${path}.${reasons.join("")}`, remedy);
    }
    const [tables, hashes] = await Promise.all([
      writeTables(database, drafts, annotator, context),
      hashFiles(files, [...collections, ...(annotator.claimed.size > 0 ? [{ files: [...annotator.claimed] }] : [])]),
    ]);
    await requireTestRows(database, tables[0] as Table, testRows);
    // Faults in annotations that no table took must still be told.
    tables[0]?.notes.push(...annotator.faults());
    const relations = await findRelations(database, tables, testRows ? undefined : layout);
    const isProject = intakeVersion > 2 && !testRows && inventory.files.some(({ name }) => isCode(name));
    const asides = isProject ? findAsides(tables, relations) : new Map<Table, Skipped>();
    for (const { name } of asides.keys()) await database.run(`DROP TABLE ${identifier(name)}`);
    return {
      name: inventory.name,
      ...(card && { card }),
      ...(inventory.download && { origin: inventory.download.origin }),
      ...(layout && { layout }),
      ...(testRows && { testRows }),
      tables: tables.filter((table) => !asides.has(table)),
      relations,
      skipped: [...skipped, ...asides.values()],
      path,
      options,
      intakeVersion,
      root: await rootOf(inventory, media),
      database: file,
      files: hashes,
    };
  } finally {
    database.close();
    await rm(scratch, { recursive: true, force: true });
  }
}

export function profileOf({ name, card, origin, layout, tables, relations, skipped }: Dataset): Profile {
  const sample = layout?.sample && { file: layout.sample.file, header: layout.sample.header };
  return {
    name,
    ...(card && { card }),
    ...(origin && { origin }),
    ...(layout && { layout: { ...layout, sample } }),
    tables,
    relations,
    skipped,
  };
}
