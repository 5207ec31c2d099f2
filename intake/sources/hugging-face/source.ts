import { homedir } from "node:os";
import { join } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import { type HeldoutError, inputError } from "../../../runtime/errors.ts";
import type { Environment } from "../../../runtime/model/endpoint.ts";
import { badAddress, baseOf, endpointIn, isHubName, segmentsOf } from "../addresses.ts";
import { badCredential, findToken } from "../credentials.ts";
import type { Credential, Refusal, Source } from "../source.ts";

const HUB = "https://huggingface.co";
const PAGE = /^(https?:\/\/)?(www\.)?(huggingface|hf)\.co\/datasets\//i;
/** The only revisions that a URL may spell with slashes. */
const REVISION_THEN_PATH = /^(refs\/(?:convert|pr)\/[^/]+|[^/]+)\/?(.*)$/s;
const TOKEN_REMEDY = "Put a token from huggingface.co/settings/tokens in HF_TOKEN.";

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

function datasetAt(address: string): HubDataset {
  const parse = PAGE.test(address) ? inPage : /^hf:\/\//i.test(address) ? inUri : inShortForm;
  const { repo, part, revision } = parse(address);
  if (!repo.split("/").every(isHubName) || /^\.+$/.test(revision ?? ""))
    throw badAddress(address, "Write hf:owner/name, then /config, /folder or /file and @revision if you need them.");
  return { repo, part: part?.replace(/\/+$/, "") || undefined, revision };
}

export function addressOf({ repo, part, revision }: HubDataset): string {
  return `hf:${repo}${part ? `/${part}` : ""}${revision ? `@${revision}` : ""}`;
}

function credentialIn(env: Environment): Promise<Credential | undefined> {
  const home = env.HF_HOME || join(env.XDG_CACHE_HOME || join(env.HOME ?? homedir(), ".cache"), "huggingface");
  return findToken(env, ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"], [env.HF_TOKEN_PATH || join(home, "token")]);
}

function explain({ repo, revision }: HubDataset, refusal: Refusal, credential?: Credential): HeldoutError | undefined {
  const { status, headers, message } = refusal;
  const code = headers.get("x-error-code");
  // A missing dataset is a 401 too, so only the words tell that the token is to blame.
  if (status === 401 && credential && /invalid credentials|invalid user token|expired/i.test(message))
    return badCredential(`Hugging Face refuses the token in ${credential.place}: ${message}`, TOKEN_REMEDY);
  const access = credential ? `The token in ${credential.place} must be allowed to read it.` : TOKEN_REMEDY;
  if (code === "GatedRepo")
    return inputError("dataset-gated", `hf:${repo} is gated.`, `Ask for access at ${HUB}/datasets/${repo}. ${access}`);
  if (code === "RevisionNotFound")
    return inputError(
      "revision-not-found",
      `hf:${repo} has no revision "${revision}".`,
      "Name a branch, tag or commit.",
    );
  if (code !== "RepoNotFound" && status !== 401) return undefined;
  const remedy = `Check the name. If it is private: ${access}`;
  return inputError("dataset-not-found", `Hugging Face has no dataset ${repo}, or it is private.`, remedy);
}

export const huggingFaceSource: Source = {
  accepts: (address) => /^hf:/i.test(address) || PAGE.test(address),
  locate(address, env) {
    const [dataset, endpoint] = [datasetAt(address), endpointIn(env, "HF_ENDPOINT") ?? new URL(HUB)];
    return {
      address: addressOf(dataset),
      endpoint,
      credential: () => credentialIn(env),
      explain: (refusal, credential) => explain(dataset, refusal, credential),
      describe: async (http) => (await import("./offer.ts")).offerOf(dataset, baseOf(endpoint), http),
    };
  },
};
