import { homedir } from "node:os";
import { join } from "node:path";
import { type HeldoutError, inputError } from "../../../runtime/errors.ts";
import type { Environment } from "../../../runtime/model/endpoint.ts";
import { baseOf, endpointIn } from "../addresses.ts";
import { badCredential, findToken } from "../credentials.ts";
import type { Credential, ErrorReply, Source } from "../source.ts";
import { addressOf, datasetAt, type HubDataset, isHubAddress } from "./address.ts";

const HUB = "https://huggingface.co";
const TOKEN_REMEDY = "Put a token from huggingface.co/settings/tokens in HF_TOKEN.";

function credentialIn(env: Environment): Promise<Credential | undefined> {
  const home = env.HF_HOME || join(env.XDG_CACHE_HOME || join(env.HOME ?? homedir(), ".cache"), "huggingface");
  return findToken(env, ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"], [env.HF_TOKEN_PATH || join(home, "token")]);
}

function explain(
  { repo, revision }: HubDataset,
  refusal: ErrorReply,
  credential?: Credential,
): HeldoutError | undefined {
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
  accepts: isHubAddress,
  locate(address, env) {
    const [dataset, endpoint] = [datasetAt(address), endpointIn(env, "HF_ENDPOINT") ?? new URL(HUB)];
    return {
      address: addressOf(dataset),
      endpoint,
      credential: () => credentialIn(env),
      explain: (refusal, credential) => explain(dataset, refusal, credential),
      describe: async (http) => (await import("./plan.ts")).planDownload(dataset, baseOf(endpoint), http),
    };
  },
};
