import { join, resolve } from "node:path";
import type { DownloadEvent } from "../events.ts";
import { sourceFor } from "./index.ts";
import { readList } from "./list.ts";

export interface SourceOptions {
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

/** The dataset's path on this machine, once it has been downloaded if it is an address, and its licence checked. */
export async function locateDataset(
  dataset: string,
  options: SourceOptions & { signal?: AbortSignal; onEvent?: (event: DownloadEvent) => void },
): Promise<string> {
  const { refresh, maxDownloadBytes, licences, localOnly, signal, onEvent } = options;
  if (!sourceFor(dataset) && !licences) return dataset;
  // Loading these would add a fifth to the time of inspecting a small file.
  const [{ obtain }, { homeFolder }] = await Promise.all([
    import("./obtain.ts"),
    import("../../runtime/python/environment.ts"),
  ]);
  const { env } = process;
  const cache = resolve(options.cache ?? join(homeFolder(env), "datasets"));
  return obtain(dataset, { env, cache, refresh, maxDownloadBytes, licences, localOnly, signal, onEvent });
}

/** The datasets that are given, then those that a file lists. */
export async function listDatasets(given: string | readonly string[], from?: string): Promise<string[]> {
  return [given, from === undefined ? [] : await readList(from)].flat();
}
