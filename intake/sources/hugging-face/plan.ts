import { datasetInfo, listFiles } from "@huggingface/hub";
import { z } from "zod";
import { sum } from "../../../runtime/statistics.ts";
import { CARD_BYTES } from "../../files/card-files.ts";
import { LIMITS, pastLimit } from "../../limits.ts";
import { stemOf } from "../../names.ts";
import { jsonOf } from "../failures.ts";
import type { DownloadPlan, Http } from "../source.ts";
import { addressOf, type HubDataset } from "./address.ts";
import { classesIn, licenceIn, metadataSchema } from "./metadata.ts";
import { selectFiles } from "./selection.ts";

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

/**
 * The hub's client finds the commit and lists its files. They are downloaded as any source's are, from the URLs that
 * the hub documents, which takes one request a file where the client's `downloadFile` takes two.
 */
export async function planDownload(dataset: HubDataset, hubUrl: string, http: Http): Promise<DownloadPlan> {
  const { repo, revision } = dataset;
  const fetch = fetchThrough(http, infoSchema);
  const info = await datasetInfo({ name: repo, revision, additionalFields: ["sha", "cardData"], hubUrl, fetch });
  const metadata = metadataSchema.parse(info.cardData ?? {});
  const pinned = { ...dataset, revision: info.sha };
  const entries = await filesAt(pinned, hubUrl, http);
  const { paths, config, skipped } = selectFiles(dataset, [...entries.keys()], metadata.configs);

  const requestFor = (path: string) => ({
    url: new URL(`${hubUrl}/datasets/${repo}/resolve/${info.sha}/${path.split("/").map(encodeURIComponent).join("/")}`),
  });
  const card = entries.has("README.md") ? await http.send(requestFor("README.md"), (reply) => reply.text()) : "";
  const files = paths.map((name) => {
    const { size, lfs } = entries.get(name) ?? {};
    // The hub masks the hashes of a gated dataset.
    return { name, request: requestFor(name), bytes: size, sha256: /^[\da-f]{64}$/.exec(lfs?.oid ?? "")?.[0] };
  });
  return {
    name: nameOf(dataset),
    origin: { address: addressOf(pinned), url: `https://huggingface.co/datasets/${repo}`, revision: info.sha },
    description: {
      text: proseOf(card),
      title: metadata.pretty_name,
      licence: licenceIn(metadata),
      publisher: `${repo.replace(/\/.*/, "")}, on Hugging Face`,
      classes: classesIn(metadata, config?.config_name ?? dataset.part),
    },
    files,
    bytes: sum(files.map(({ bytes = 0 }) => bytes)),
    skipped,
  };
}
