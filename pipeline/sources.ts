// A source is a publisher or collection of datasets. One source's datasets are alike, so a corpus may be capped by it.
import { basename, dirname, resolve } from "node:path";
import { stemOf } from "../intake/names.ts";
import { sourceFor } from "../intake/sources/index.ts";

/** Hosts that serve many publishers, each under the first part of the path. */
const HUBS: Record<string, string> = {
  "huggingface.co": "hf",
  "hf.co": "hf",
  "kaggle.com": "kaggle",
  "github.com": "github",
  "raw.githubusercontent.com": "github",
};

function publisherAt(address: string): string {
  const url = URL.parse(address);
  if (!url) return address;
  const host = url.hostname.replace(/^www\./, "");
  const hub = url.protocol.startsWith("http") ? HUBS[host] : url.protocol.slice(0, -1);
  const owner = `${hub && !url.protocol.startsWith("http") ? host : ""}/${url.pathname}`
    .split("/")
    .find((part) => part !== "" && part !== "datasets");
  return hub ? `${hub}:${owner?.toLowerCase() ?? ""}` : host;
}

/**
 * Gives each dataset's source: a hub's owner, or a host. Local datasets in several folders go by their folder, and those
 * that all lie in one by their name up to its first `-` or `_`.
 */
export function sourcesOf(datasets: readonly string[]): (dataset: string) => string {
  const folderOf = (path: string) => dirname(resolve(path));
  const folders = [...new Set(datasets.filter((dataset) => !sourceFor(dataset)).map(folderOf))];
  const namesDiffer = new Set(folders.map((folder) => basename(folder))).size === folders.length;
  return (dataset) => {
    if (sourceFor(dataset)) return publisherAt(dataset);
    if (folders.length > 1) return namesDiffer ? basename(folderOf(dataset)) : folderOf(dataset);
    return stemOf(resolve(dataset)).replace(/(?<=.)[-_].*/s, "");
  };
}

/**
 * Takes one source's datasets in order until they have given `cap` tasks, and returns those that it did not reach.
 * `take` is told the most tasks that a dataset may give, and says how many it gave. Datasets run side by side only while
 * no result could lower that allowance, so it never depends on which of them ends first.
 */
export async function takeUpToCap(
  datasets: readonly string[],
  { cap, maxTasks }: { cap: number; maxTasks: number },
  take: (dataset: string, maxTasks: number) => Promise<number>,
): Promise<string[]> {
  const running = new Set<Promise<void>>();
  let left = cap;
  for (const [at, dataset] of datasets.entries()) {
    while (running.size > 0 && left < (running.size + 1) * maxTasks) await Promise.race(running);
    if (left <= 0) return datasets.slice(at);
    const work = take(dataset, Math.min(maxTasks, left)).then((given) => {
      left -= given;
      running.delete(work);
    });
    running.add(work);
  }
  await Promise.all(running);
  return [];
}
