// The spellings of a Hugging Face address: a page's URL, `hf://` and `hf:`.
import { unescape as percentDecoded } from "node:querystring";
import { badAddress, isHubName, segmentsOf } from "../addresses.ts";

const PAGE = /^(https?:\/\/)?(www\.)?(huggingface|hf)\.co\/datasets\//i;
/** The only revisions that a URL may spell with slashes. */
const REVISION_THEN_PATH = /^(refs\/(?:convert|pr)\/[^/]+|[^/]+)\/?(.*)$/s;

export interface HubDataset {
  /** `owner/name`. */
  repo: string;
  /** A config, a folder or a file. */
  part?: string;
  revision?: string;
}

function inPage(address: string): HubDataset {
  const [, owner, name, view = "", ...rest] = segmentsOf(address);
  const repo = `${owner}/${name ?? ""}`;
  if (view === "viewer") return { repo, part: rest[0] };
  const [, revision, part] = (/^(tree|blob|resolve|raw)$/.test(view) && REVISION_THEN_PATH.exec(rest.join("/"))) || [];
  return { repo, part, revision };
}

/** `hf://datasets/owner/name@revision/path`, as pandas and DuckDB take it. */
function inUri(address: string): HubDataset {
  const [, repo = "", mark, rest = ""] = /^hf:\/\/datasets\/([^/]+\/[^/@]+)([/@]?)(.*)$/is.exec(address) ?? [];
  if (mark !== "@") return { repo, part: rest };
  const [, revision, part] = REVISION_THEN_PATH.exec(percentDecoded(rest)) ?? [];
  return { repo, part, revision };
}

function inShortForm(address: string): HubDataset {
  const [, repo = "", part, revision] = /^hf:([^/]+\/[^/@]+)(?:\/([^@]*))?(?:@(.+))?$/is.exec(address) ?? [];
  return { repo, part, revision };
}

export function isHubAddress(address: string): boolean {
  return /^hf:/i.test(address) || PAGE.test(address);
}

export function datasetAt(address: string): HubDataset {
  const parse = PAGE.test(address) ? inPage : /^hf:\/\//i.test(address) ? inUri : inShortForm;
  const { repo, part, revision } = parse(address);
  if (!repo.split("/").every(isHubName) || /^\.+$/.test(revision ?? ""))
    throw badAddress(address, "Write hf:owner/name, then /config, /folder or /file and @revision if you need them.");
  return { repo, part: part?.replace(/\/+$/, "") || undefined, revision };
}

export function addressOf({ repo, part, revision }: HubDataset): string {
  return `hf:${repo}${part ? `/${part}` : ""}${revision ? `@${revision}` : ""}`;
}
