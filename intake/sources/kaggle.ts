import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { type HeldoutError, inputError, isOwnInputError } from "../../runtime/errors.ts";
import type { Environment } from "../../runtime/model/endpoint.ts";
import { badAddress, baseOf, endpointIn, isHubName, segmentsOf } from "./addresses.ts";
import { badCredential, findToken, textIn } from "./credentials.ts";
import { jsonOf } from "./failures.ts";
import type { Credential, DownloadPlan, ErrorReply, Http, Source } from "./source.ts";

const PAGE = /^(https?:\/\/)?(www\.)?kaggle\.com\/(?!api\/)/i;
const NOT_AN_OWNER = /^(c|competitions|code|models|discussions?)$/;
const TOKEN_REMEDY = "Run `kaggle auth login`, or make a token at kaggle.com/settings and put it in KAGGLE_API_TOKEN.";
/** A stored access token with less time left than this is not used. */
const LEAST_TOKEN_MS = 30 * 60_000;
/** The values of KAGGLE_API_ENVIRONMENT that name a server on this machine. */
const LOCAL_ENDPOINTS: Record<string, string> = { LOCALHOST: "http://localhost", TEST: "http://localhost:7777" };

interface Handle {
  ownerSlug: string;
  datasetSlug: string;
  version?: number;
}

const optionalText = z.string().nullish();
const datasetSchema = z.object({
  title: optionalText,
  subtitle: optionalText,
  description: optionalText,
  licenseName: optionalText,
  ownerName: optionalText,
  totalBytes: z.coerce.number().optional(),
  currentVersionNumber: z.number(),
});
/** Kaggle may report an error in the body of a 200. */
const failureSchema = z.object({ code: z.number().min(400) });
const keyFileSchema = z.object({ username: z.string(), key: z.string() });
const tokenSchema = z.string().regex(/^[!-~]+$/);
const loginSchema = z.object({
  refresh_token: tokenSchema,
  access_token: tokenSchema.optional().catch(undefined),
  access_token_expiration: z.string().catch(""),
});

function handleOf(address: string): Handle {
  const isPage = PAGE.test(address);
  const parts = isPage
    ? segmentsOf(address)
    : address
        .replace(/^kaggle:\/*|\/$/gi, "")
        .replace("@", "/versions/")
        .split("/");
  const [ownerSlug, datasetSlug, ...rest] = isPage && parts[0] === "datasets" ? parts.slice(1) : parts;
  if (isPage && NOT_AN_OWNER.test(parts[0] ?? ""))
    throw badAddress(
      address,
      "Only Kaggle's datasets can be named. Download a competition's data and name the folder.",
    );
  const version = /^versions?$/.test(rest[0] ?? "") ? rest[1] : undefined;
  const isPlain = version === undefined ? isPage || rest.length === 0 : /^[1-9]\d*$/.test(version);
  if (!isHubName(ownerSlug) || !isHubName(datasetSlug) || !isPlain)
    throw badAddress(address, "Write kaggle:owner/name, or kaggle:owner/name@3 for a version.");
  return { ownerSlug, datasetSlug, version: version === undefined ? undefined : Number(version) };
}

/** Any server but Kaggle's own has the API under /api, as it has for Kaggle's clients. */
function apiOf(env: Environment): URL {
  const other =
    endpointIn(env, "KAGGLE_API_ENDPOINT") ?? URL.parse(LOCAL_ENDPOINTS[env.KAGGLE_API_ENVIRONMENT ?? ""] ?? "");
  return new URL(other ? `${baseOf(other)}/api/v1/` : "https://api.kaggle.com/v1/");
}

function keyCredential(place: string, username: string, key: string): Credential {
  const encoded = Buffer.from(`${username.trim()}:${key.trim()}`).toString("base64");
  return { place, authorization: `Basic ${encoded}`, secrets: [key.trim(), encoded] };
}

/**
 * The login of `kaggle auth login`, whose file is only read. Like Kaggle's own client, this goes on without a login that
 * is unreadable or revoked, since public datasets need none.
 */
async function loginIn(file: string, api: URL, http: Http): Promise<Credential | undefined> {
  const login = await textIn(file)
    .then((text = "") => loginSchema.parse(JSON.parse(text)))
    .catch(() => undefined);
  if (!login) return undefined;
  const bearer = (token: string) => ({ place: file, authorization: `Bearer ${token}`, secrets: [token] });
  const { refresh_token: secret, access_token: stored, access_token_expiration: expiry } = login;
  if (stored && Date.parse(expiry) - Date.now() > LEAST_TOKEN_MS) return bearer(stored);
  const url = new URL("users.AccountService/GenerateAccessToken", api);
  const json = { refreshToken: secret, apiVersion: "API_VERSION_V1", expirationDuration: "43200s" };
  try {
    const { token } = await http.send({ url, json, secret }, (reply) =>
      jsonOf(reply, z.object({ token: tokenSchema })),
    );
    return bearer(token);
  } catch (error) {
    if (isOwnInputError(error)) return undefined;
    throw error;
  }
}

/** In the order of Kaggle's own clients. KAGGLE_API_TOKEN may also name a file. */
async function credentialIn(env: Environment, api: URL, http: Http): Promise<Credential | undefined> {
  const { KAGGLE_API_TOKEN: given = "", KAGGLE_USERNAME: username, KAGGLE_KEY: key } = env;
  const folder = join(env.HOME ?? homedir(), ".kaggle");
  const token = existsSync(given)
    ? await findToken(env, [], [given])
    : await findToken(env, ["KAGGLE_API_TOKEN"], [join(folder, "access_token"), join(folder, "access_token.txt")]);
  if (token) return token;
  if (username && key) return keyCredential("KAGGLE_USERNAME and KAGGLE_KEY", username, key);
  const file = join(env.KAGGLE_CONFIG_DIR || folder, "kaggle.json");
  const text = await textIn(file);
  if (!text) return loginIn(join(folder, "credentials.json"), api, http);
  try {
    const stored = keyFileSchema.parse(JSON.parse(text));
    return keyCredential(file, stored.username, stored.key);
  } catch {
    // The parser's own message would quote the key.
    throw badCredential(`${file} is not JSON with a username and a key.`, TOKEN_REMEDY);
  }
}

function explain(address: string, { status }: ErrorReply, credential?: Credential): HeldoutError | undefined {
  if (status === 401 && credential)
    return badCredential(`Kaggle refuses the credential in ${credential.place}.`, TOKEN_REMEDY);
  if (![401, 403, 404].includes(status)) return undefined;
  const remedy = credential
    ? `Check the name and version, and that the account in ${credential.place} can download it in a browser.`
    : `Check the name and version. If it is private: ${TOKEN_REMEDY}`;
  return inputError("dataset-not-found", `Kaggle has no ${address}, or it is private or needs your consent.`, remedy);
}

async function describe({ ownerSlug, datasetSlug, version }: Handle, api: URL, http: Http): Promise<DownloadPlan> {
  const call = (method: string, fields = {}) => ({
    url: new URL(`datasets.DatasetApiService/${method}`, api),
    json: { ownerSlug, datasetSlug, ...fields },
  });
  const dataset = await http.send(call("GetDataset"), (reply) => jsonOf(reply, datasetSchema));
  const { title, subtitle, description, licenseName, ownerName, totalBytes, currentVersionNumber } = dataset;
  const datasetVersionNumber = version ?? currentVersionNumber;
  const handle = `${ownerSlug}/${datasetSlug}`;
  return {
    name: datasetSlug,
    origin: {
      address: `kaggle:${handle}@${datasetVersionNumber}`,
      url: `https://www.kaggle.com/datasets/${handle}`,
      revision: String(datasetVersionNumber),
    },
    description: {
      text: description || subtitle || "",
      title: title || undefined,
      licence: licenseName || undefined,
      publisher: `${ownerName || ownerSlug}, on Kaggle`,
    },
    files: [{ request: call("DownloadDataset", { datasetVersionNumber }), name: `${datasetSlug}.zip` }],
    isBundle: true,
    bytes: datasetVersionNumber === currentVersionNumber ? totalBytes : undefined,
  };
}

/**
 * Makes the same two calls as kagglehub. Running that client would need Python to read a dataset, and would put
 * the cap, the redirects and the proxy beyond our reach.
 */
export const kaggleSource: Source = {
  accepts: (address) => /^kaggle:/i.test(address) || PAGE.test(address),
  locate(given, env) {
    const [handle, endpoint] = [handleOf(given), apiOf(env)];
    const address = `kaggle:${handle.ownerSlug}/${handle.datasetSlug}${handle.version ? `@${handle.version}` : ""}`;
    return {
      address,
      endpoint,
      credential: (http) => credentialIn(env, endpoint, http),
      statusIn: (body) => failureSchema.safeParse(body).data?.code,
      explain: (refusal, credential) => explain(address, refusal, credential),
      describe: (http) => describe(handle, endpoint, http),
    };
  },
};
