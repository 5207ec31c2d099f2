import { existsSync, rmSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import type { RunnableConfig } from "@langchain/core/runnables";
import {
  BaseCheckpointSaver,
  type Checkpoint,
  type CheckpointListOptions,
  type CheckpointMetadata,
  type CheckpointTuple,
  copyCheckpoint,
  getCheckpointId,
  type PendingWrite,
  WRITES_IDX_MAP,
} from "@langchain/langgraph-checkpoint";
import { inputError } from "../../runtime/errors.ts";

const FORMAT = 1;
/** `SQLITE_CORRUPT` and `SQLITE_NOTADB`. */
const SQLITE_DAMAGED = [11, 26];

const TABLES = `
  CREATE TABLE IF NOT EXISTS checkpoints (
    thread TEXT, namespace TEXT, id TEXT, parent TEXT, type TEXT, value BLOB, PRIMARY KEY (thread, namespace, id));
  CREATE TABLE IF NOT EXISTS writes (
    thread TEXT, namespace TEXT, id TEXT, task TEXT, position INTEGER, path TEXT, channel TEXT, type TEXT, value BLOB,
    PRIMARY KEY (thread, namespace, id, task, position));
  PRAGMA user_version = ${FORMAT};`;

type Place = { thread: string; namespace: string; id: string };
type Stored = { type: string; value: Uint8Array };

function placeOf(config: RunnableConfig): Place {
  const { thread_id, checkpoint_ns = "" } = config.configurable ?? {};
  return { thread: thread_id, namespace: checkpoint_ns, id: getCheckpointId(config) };
}

function configOf({ thread, namespace, id }: Place): RunnableConfig {
  return { configurable: { thread_id: thread, checkpoint_ns: namespace, checkpoint_id: id } };
}

/** Removes a checkpoint file that is torn. Its run then begins again, and the journal answers its model calls. */
export function removeIfTorn(path: string): void {
  if (!existsSync(path) || isWhole(path)) return;
  for (const suffix of ["-wal", "-shm", ""]) rmSync(path + suffix, { force: true });
}

function isWhole(path: string): boolean {
  using database = new DatabaseSync(path);
  try {
    return database.prepare("PRAGMA quick_check").get()?.quick_check === "ok";
  } catch (error) {
    if (SQLITE_DAMAGED.includes(Number((error as { errcode?: number }).errcode))) return false;
    throw error;
  }
}

/**
 * LangGraph's checkpoints in Node's own SQLite. LangGraph's saver needs a native add-on that must be compiled
 * wherever its prebuilt binary cannot be downloaded, and a dependent package cannot override its version.
 */
export class SqliteCheckpointer extends BaseCheckpointSaver implements Disposable {
  readonly #database: DatabaseSync;

  constructor(path: string) {
    super();
    this.#database = new DatabaseSync(path);
    const format = Number(this.#database.prepare("PRAGMA user_version").get()?.user_version);
    if (format > FORMAT) {
      this.#database.close();
      throw inputError("later-format", `${path} has format ${format}.`, "A later heldout wrote it: upgrade.");
    }
    this.#database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; ${TABLES}`);
  }

  async getTuple(config: RunnableConfig): Promise<CheckpointTuple | undefined> {
    const { thread, namespace, id } = placeOf(config);
    for await (const tuple of this.list(configOf({ thread, namespace, id }), { limit: 1 })) return tuple;
    return undefined;
  }

  async *list(config: RunnableConfig, options: CheckpointListOptions = {}): AsyncGenerator<CheckpointTuple> {
    const rows = this.#database
      .prepare(`SELECT * FROM checkpoints WHERE thread = :thread AND namespace = coalesce(:namespace, namespace)
                AND :id IN ('', id) AND (:before = '' OR id < :before) ORDER BY id DESC`)
      .all({
        ...placeOf(config),
        namespace: config.configurable?.checkpoint_ns ?? null,
        before: getCheckpointId(options.before ?? {}),
      }) as (Place & Stored & { parent: string })[];
    let left = options.limit ?? Infinity;
    for (const { thread, namespace, id, parent, type, value } of rows) {
      const { checkpoint, metadata } = await this.serde.loadsTyped(type, value);
      if (Object.entries(options.filter ?? {}).some(([key, wanted]) => metadata[key] !== wanted)) continue;
      if (left-- <= 0) return;
      const place = { thread, namespace, id };
      const parentConfig = parent ? configOf({ ...place, id: parent }) : undefined;
      yield { config: configOf(place), checkpoint, metadata, parentConfig, pendingWrites: await this.#writesAt(place) };
    }
  }

  #writesAt(place: Place): Promise<[string, string, unknown][]> {
    const rows = this.#database
      .prepare(`SELECT * FROM writes WHERE (thread, namespace, id) = (:thread, :namespace, :id)
                ORDER BY path, task, position`)
      .all(place) as (Stored & { task: string; channel: string })[];
    return Promise.all(
      rows.map(
        async (row): Promise<[string, string, unknown]> => [
          row.task,
          row.channel,
          await this.serde.loadsTyped(row.type, row.value),
        ],
      ),
    );
  }

  async put(config: RunnableConfig, checkpoint: Checkpoint, metadata: CheckpointMetadata): Promise<RunnableConfig> {
    const { thread, namespace, id: parent } = placeOf(config);
    const [type, value] = await this.serde.dumpsTyped({ checkpoint: copyCheckpoint(checkpoint), metadata });
    this.#database
      .prepare("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?, ?)")
      .run(thread, namespace, checkpoint.id, parent, type, value);
    return configOf({ thread, namespace, id: checkpoint.id });
  }

  async putWrites(config: RunnableConfig, writes: PendingWrite[], task: string, path = ""): Promise<void> {
    const { thread, namespace, id } = placeOf(config);
    const stored = await Promise.all(writes.map(([, value]) => this.serde.dumpsTyped(value)));
    // A step's writes are stored together or not at all: some of them would pass for a finished step.
    this.#database.exec("BEGIN");
    try {
      for (const [index, [channel]] of writes.entries()) {
        // Errors and interrupts have places of their own, and the latest counts. Any other write happens once.
        const special = WRITES_IDX_MAP[channel];
        this.#database
          .prepare(`INSERT OR ${special ? "REPLACE" : "IGNORE"} INTO writes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`)
          .run(thread, namespace, id, task, special ?? index, path, channel, ...(stored[index] ?? []));
      }
      this.#database.exec("COMMIT");
    } catch (error) {
      if (this.#database.isTransaction) this.#database.exec("ROLLBACK");
      throw error;
    }
  }

  async deleteThread(thread: string): Promise<void> {
    for (const table of ["checkpoints", "writes"]) {
      this.#database.prepare(`DELETE FROM ${table} WHERE thread = ?`).run(thread);
    }
  }

  [Symbol.dispose](): void {
    this.#database.close();
  }
}
