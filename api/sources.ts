import { join, resolve } from "node:path";
import pLimit from "p-limit";
import { withoutSecrets } from "../intake/sources/addresses.ts";
import { sourceFor } from "../intake/sources/index.ts";
import { readList } from "../intake/sources/list.ts";
import type { DatasetResult } from "../pipeline/outcome.ts";
import type { CommonOptions } from "./options.ts";

/** However many workers wait for data, one connection carries it. */
const DOWNLOADS_AT_ONCE = 4;

export interface SourceOptions extends CommonOptions {
  /** The folder that keeps downloads. Default: `datasets` in heldout's home folder. */
  cache?: string;
  /** Look for a newer revision of a dataset that is in the cache. */
  refresh?: boolean;
  /** For each dataset. */
  maxDownloadBytes?: number;
  /** Refuse a dataset unless its licence is one of these, in any spelling. `unknown` allows one that states none. */
  licences?: readonly string[];
  /** Refuse any host but loopback. */
  localOnly?: boolean;
}

/** The path of a dataset that is allowed and on this machine. */
export async function pathOf(dataset: string, options: SourceOptions): Promise<string> {
  const { refresh, maxDownloadBytes, licences, localOnly, signal, onEvent } = options;
  if (!sourceFor(dataset) && !licences) return dataset;
  // Loading these would add a fifth to the time of inspecting a small file.
  const [{ obtain }, { homeFolder }] = await Promise.all([
    import("../intake/sources/obtain.ts"),
    import("../runtime/python/environment.ts"),
  ]);
  const { env } = process;
  const cache = resolve(options.cache ?? join(homeFolder(env), "datasets"));
  return obtain(dataset, { env, cache, refresh, maxDownloadBytes, licences, localOnly, signal, onEvent });
}

/** Those that are given, then those that a file lists. */
export async function listDatasets(given: string | readonly string[], from?: string): Promise<string[]> {
  return [given, from === undefined ? [] : await readList(from)].flat();
}

/**
 * Puts downloading in front of the pipeline, which knows only paths. It calls each dataset by one of `names`, which
 * hold no secret, and `run` takes such a name.
 */
export function withSources(
  datasets: readonly string[],
  runPath: (path: string) => Promise<DatasetResult>,
  options: SourceOptions,
) {
  const byName = new Map(datasets.map((dataset) => [withoutSecrets(dataset), dataset]));
  const limit = pLimit(DOWNLOADS_AT_ONCE);
  const taken = new Set<string>();
  async function run(name: string): Promise<DatasetResult> {
    const path = await limit(pathOf, byName.get(name) ?? name, options);
    // Two addresses may lead to one copy, whose tasks are made and listed once.
    if (taken.has(path)) return { name, outcomes: [] };
    taken.add(path);
    return runPath(path);
  }
  return { names: [...byName.keys()], run };
}
