import { datasetInfo, listFiles } from "@huggingface/hub";
import { z } from "zod";
import { isOwnInputError } from "../../../runtime/errors.ts";
import { sum } from "../../../runtime/statistics.ts";
import { CARD_BYTES } from "../../files/card-files.ts";
import { LIMITS, pastLimit } from "../../limits.ts";
import { stemOf } from "../../names.ts";
import { jsonOf } from "../failures.ts";
import type { DownloadPlan, Http } from "../source.ts";
import { addressOf, type HubDataset } from "./address.ts";
import { type Config, classesIn, licenceIn, metadataSchema } from "./metadata.ts";
import { configsOfCopy, partialSplits, selectFiles } from "./selection.ts";

const PARQUET_COPY = "refs/convert/parquet";
/** How a download from the Parquet copy is pinned: the commit of the card, then that of the copy. */
const TWO_COMMITS = /^([\da-f]+)\+([\da-f]+)$/;

const infoSchema = z.object({
  sha: z.string().regex(/^\w+$/),
  cardData: z
    .unknown()
    .refine((card) => metadataSchema.safeParse(card ?? {}).success, "The card's configs or licence cannot be read")
    .optional(),
});
const entrySchema = z.object({
  type: z.string(),
  path: z.string(),
  size: z.number().default(0),
  lfs: z.object({ oid: z.string() }).nullish(),
});
type Entry = z.infer<typeof entrySchema>;

/** A `fetch` for the hub's client, which hands it only replies that have passed `schema`. */
function fetchThrough(http: Http, schema: z.ZodType): typeof fetch {
  return (url) =>
    http.send({ url: new URL(String(url)) }, async (reply) =>
      Response.json(await jsonOf(reply, schema), { headers: { link: reply.headers.get("link") ?? "" } }),
    );
}

/** The commit that a revision names, with its card's front matter and its files. */
async function commitAt(name: string, revision: string | undefined, hubUrl: string, http: Http) {
  const fetch = fetchThrough(http, infoSchema);
  const { sha, cardData } = await datasetInfo({ name, revision, additionalFields: ["sha", "cardData"], hubUrl, fetch });
  const entries = await filesAt({ repo: name, revision: sha }, hubUrl, http);
  return { sha, metadata: metadataSchema.parse(cardData ?? {}), entries };
}
type Commit = Awaited<ReturnType<typeof commitAt>>;

async function filesAt(dataset: HubDataset, hubUrl: string, http: Http): Promise<Map<string, Entry>> {
  const repo = { type: "dataset", name: dataset.repo } as const;
  const fetch = fetchThrough(http, z.array(entrySchema));
  const files = new Map<string, Entry>();
  let entries = 0;
  for await (const entry of listFiles({ repo, revision: dataset.revision, recursive: true, hubUrl, fetch })) {
    if (entry.type === "file") files.set(entry.path, entry);
    if (++entries > LIMITS.files) throw pastLimit(`hf:${dataset.repo}`, LIMITS.files, "files");
  }
  return files;
}

/** A card without its front matter, which the hub has parsed, and without what is left of the hub's template. */
function proseOf(card: string): string {
  return card
    .replace(/\r\n?/g, "\n")
    .replace(/^\s*---\n(.*?\n)?---[ \t]*(\n|$)/s, "")
    .slice(0, CARD_BYTES)
    .replace(/<!--.*?-->/gs, "")
    .replace(/^.*\[(More Information Needed|Needs More Information)\].*$/gim, "")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

/** `imdb` or `glue-cola`, but not `imdb-default` or `imdb-data`. */
function nameOf({ repo, part }: HubDataset): string {
  const own = repo.replace(/.*\//, "");
  const detail = stemOf(part ?? "");
  return /^(default|data|plain_text|)$|\*/.test(detail) || detail.toLowerCase() === own.toLowerCase()
    ? own
    : `${own} ${detail}`;
}

/** The repository's own files or, where it has none to read, the hub's Parquet copy, which is made of the latest commit. */
async function chooseFiles(dataset: HubDataset, hubUrl: string, http: Http) {
  const { repo, revision } = dataset;
  const [, ownRevision = revision, copyRevision] = TWO_COMMITS.exec(revision ?? "") ?? [];
  const own = await commitAt(repo, ownRevision, hubUrl, http);
  const from = (data: Commit, configs: Config[]) => {
    return { own, data, ...selectFiles(dataset, [...data.entries.keys()], configs) };
  };
  const fromCopy = (copy: Commit) => from(copy, configsOfCopy([...copy.entries.keys()], own.metadata.configs));
  if (copyRevision) return fromCopy(await commitAt(repo, copyRevision, hubUrl, http));
  try {
    return from(own, own.metadata.configs);
  } catch (refusal) {
    // A loading script may define configs that neither the card nor the folders show.
    const hasScript = own.entries.keys().some((path) => path.endsWith(".py"));
    const code = isOwnInputError(refusal) && refusal.code;
    const lacksFiles = code === "no-data-files" || (code === "part-not-found" && hasScript);
    if (!lacksFiles || (revision ?? "main") !== "main") throw refusal;
    const copy = await commitAt(repo, PARQUET_COPY, hubUrl, http).catch((error) => {
      throw isOwnInputError(error) ? refusal : error;
    });
    return fromCopy(copy);
  }
}

/**
 * The hub's client finds the commit and lists its files. They are downloaded as any source's are, from the URLs that
 * the hub documents, which takes one request a file where the client's `downloadFile` takes two.
 */
export async function planDownload(dataset: HubDataset, hubUrl: string, http: Http): Promise<DownloadPlan> {
  const { repo } = dataset;
  const { own, data, paths, config, skipped } = await chooseFiles(dataset, hubUrl, http);
  const { metadata } = own;
  const revision = data === own ? own.sha : `${own.sha}+${data.sha}`;

  const requestFor = ({ sha }: Commit, path: string) => ({
    url: new URL(`${hubUrl}/datasets/${repo}/resolve/${sha}/${path.split("/").map(encodeURIComponent).join("/")}`),
  });
  const hasCard = own.entries.has("README.md");
  const card = hasCard ? await http.send(requestFor(own, "README.md"), (reply) => reply.text()) : "";
  const files = paths.map((path) => {
    const { size, lfs } = data.entries.get(path) ?? {};
    // A split is known by its folder's name.
    const name = data === own ? path : path.replace("/partial-", "/");
    // The hub masks the hashes of a gated dataset.
    return { name, request: requestFor(data, path), bytes: size, sha256: /^[\da-f]{64}$/.exec(lfs?.oid ?? "")?.[0] };
  });
  return {
    name: nameOf(dataset),
    origin: { address: addressOf({ ...dataset, revision }), url: `https://huggingface.co/datasets/${repo}`, revision },
    description: {
      text: proseOf(card),
      title: metadata.pretty_name,
      licence: licenceIn(metadata),
      publisher: `${repo.replace(/\/.*/, "")}, on Hugging Face`,
      classes: classesIn(metadata, config?.config_name ?? dataset.part),
    },
    files,
    bytes: sum(files.map(({ bytes = 0 }) => bytes)),
    skipped: [...skipped, ...partialSplits(paths)],
  };
}
