import { stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { isOwnInputError } from "../../runtime/errors.ts";
import { scratchFolder, sha256File } from "../../runtime/files.ts";
import { readCard } from "../card/card.ts";
import { checkLicence } from "../card/licences.ts";
import { unpack, unpackedName } from "../files/archives.ts";
import { takeInventory } from "../files/inventory.ts";
import { LIMITS } from "../limits.ts";
import { slugOf, stemOf } from "../names.ts";
import { withoutSecrets } from "./addresses.ts";
import { type Copy, closeDownload, findCopy, lockAddress, openDownload, recall, remember, store } from "./cache.ts";
import { downloadFiles } from "./download.ts";
import type { HttpSettings } from "./http.ts";
import { sourceFor } from "./index.ts";
import type { DownloadPlan, Http, Remote } from "./source.ts";

export interface ObtainSettings extends HttpSettings {
  /** The folder that keeps downloads. */
  cache: string;
  refresh?: boolean;
  maxDownloadBytes?: number;
  licences?: readonly string[];
}

/** `dataset` is what events and errors call it. */
type Job = ObtainSettings & { remote: Remote; dataset: string };

function identityOf({ name, origin, description, skipped = [] }: DownloadPlan, revision: string, file = "") {
  const slug = slugOf(name ?? stemOf(unpackedName(file) ?? file));
  return { name: slug || "dataset", origin: { ...origin, revision }, description, skipped };
}

async function download(plan: DownloadPlan, http: Http, job: Job): Promise<Copy> {
  const { cache, remote, signal } = job;
  const { folder, scratch } = await openDownload(cache, remote, plan.origin.revision);
  try {
    const [name = ""] = await downloadFiles(plan, http, { folder, scratch }, { ...job, host: remote.endpoint.host });
    const path = join(folder, name);
    const identity = identityOf(plan, plan.origin.revision ?? (await sha256File(path)), name);
    if (plan.isBundle) {
      const bundle = { name, path, bytes: (await stat(path)).size };
      await unpack(bundle, scratch, { limits: LIMITS, unpacked: { bytes: 0, files: 0 }, signal });
    }
    const copy = await store(cache, plan.isBundle ? scratch : folder, identity);
    await closeDownload(cache, remote);
    return copy;
  } catch (error) {
    // Finished files are kept after a fault, for the next try. If the dataset itself was refused, they are of no use.
    if (isOwnInputError(error)) await closeDownload(cache, remote);
    throw error;
  }
}

/** The network is asked only about an address that is new, so that a repeated command meets the same data. */
async function copyOf(job: Job): Promise<Copy & { cached: boolean }> {
  const { cache, remote, dataset } = job;
  const known = async () => (job.refresh ? undefined : recall(cache, remote));
  const early = await known();
  if (early) return { ...early, cached: true };
  await using _lock = await lockAddress(cache, remote, job.signal);
  const late = await known();
  if (late) return { ...late, cached: true };

  const { openHttp } = await import("./http.ts");
  await using http = await openHttp(remote, dataset, job);
  const plan = await remote.describe(http);
  if (job.licences) checkLicence(dataset, (await readCard([], plan))?.licence, job.licences);
  const { address, revision } = plan.origin;
  const same = revision === undefined ? undefined : await findCopy(cache, identityOf(plan, revision));
  const copy = same ?? (await download(plan, http, job));
  await remember(cache, remote, copy);
  if (revision !== undefined) await remember(cache, { ...remote, address }, copy);
  return { ...copy, cached: same !== undefined };
}

async function licenceAt(path: string, { signal }: ObtainSettings): Promise<string | undefined> {
  await using scratch = await scratchFolder();
  const { cards, download } = await takeInventory(resolve(path), { workFolder: scratch.path, limits: LIMITS, signal });
  return (await readCard(cards, download))?.licence;
}

/** The path of a dataset on this machine, once it has been downloaded if need be, and its licence has been allowed. */
export async function obtain(given: string, settings: ObtainSettings): Promise<string> {
  const dataset = withoutSecrets(given);
  const remote = sourceFor(given)?.locate(given, settings.env);
  const copy = remote && (await copyOf({ ...settings, remote, dataset }));
  const path = copy?.path ?? given;
  if (copy) {
    const { cached, record } = copy;
    settings.onEvent?.({ type: "download-finished", dataset, path, revision: record.origin.revision, cached });
  }
  if (settings.licences) checkLicence(dataset, await licenceAt(path, settings), settings.licences);
  return path;
}
