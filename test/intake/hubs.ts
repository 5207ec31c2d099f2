import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { DownloadEvent } from "../../intake/events.ts";
import { type ObtainSettings, obtain } from "../../intake/sources/obtain.ts";
import { tempFolder } from "../support/folders.ts";
import { zipOf } from "./support.ts";

type Files = Record<string, string | Uint8Array>;

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  json?: unknown;
  /** What follows the body in place of a proper end. */
  end?: "cut" | "stall";
}
interface Seen {
  path: string;
  authorization?: string;
  body: string;
}

export interface Repo {
  /** By commit. The last is the head. */
  commits: Record<string, Files>;
  /** The hub's own commit on refs/convert/parquet, which has no card. */
  converted?: Files;
  cardData?: object;
  access?: "gated" | "private";
}
export interface KaggleDataset {
  versions: Files[];
  facts?: object;
  isPrivate?: boolean;
}

export const TOKEN = "hf_theOneGoodToken";
export const KAGGLE_KEY = "0123456789abcdef";
export const REFRESH_TOKEN = "theOneGoodRefreshToken";
const CONVERTED = "cf";
const ACCEPTED = [`Bearer ${TOKEN}`, `Basic ${btoa(`ann:${KAGGLE_KEY}`)}`];
const PAGE_SIZE = 2;

const hash = (kind: string, content: string | Uint8Array) => createHash(kind).update(content).digest();

function answer(
  response: ServerResponse,
  { status = 200, headers, json, body = JSON.stringify(json) ?? "", end }: Reply,
) {
  const length = end || headers?.["transfer-encoding"] ? {} : { "content-length": Buffer.byteLength(body) };
  response.writeHead(status, { ...(json ? { "content-type": "application/json" } : {}), ...length, ...headers });
  if (end) response.write(body, () => end === "cut" && response.destroy());
  else response.end(body);
}

/** A server on loopback. `next` holds replies that come before the usual ones, each for the first path that matches. */
async function serve(usual: (request: Seen, url: URL) => Reply | undefined) {
  const seen: Seen[] = [];
  const next: [RegExp, Reply][] = [];
  const server = createServer(async (request: IncomingMessage, response) => {
    const one = { path: request.url ?? "", authorization: request.headers.authorization, body: await text(request) };
    seen.push(one);
    const at = next.findIndex(([pattern]) => pattern.test(one.path));
    const reply = at < 0 ? usual(one, new URL(one.path, url)) : next.splice(at, 1)[0]?.[1];
    answer(response, reply ?? { status: 404 });
  });
  server.on("connect", (request, socket) => {
    seen.push({ path: `CONNECT ${request.url}`, authorization: request.headers.authorization, body: "" });
    socket.end("HTTP/1.1 502 Bad Gateway\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, seen, next };
}

type Keep = (name: string, content: string | Uint8Array) => Reply;

function hubError(status: number, code: string | undefined, error: string): Reply {
  return { status, headers: { ...(code && { "x-error-code": code }), "x-error-message": error }, json: { error } };
}

/** Hugging Face: a revision's facts, its tree in pages, and its files, of which Parquet is kept in LFS elsewhere. */
function huggingFace(repos: Record<string, Repo>, { authorization }: Seen, url: URL, keep: Keep): Reply | undefined {
  const [, id = "", action, revision = "", path = ""] =
    /datasets\/([^/]+\/[^/]+)\/(revision|tree|resolve)\/([^/]+)\/?(.*)/.exec(url.pathname)?.map(decodeURIComponent) ??
    [];
  const repo = repos[id];
  if (authorization && !ACCEPTED.includes(authorization))
    return hubError(401, undefined, "Invalid credentials in Authorization header");
  if (!repo || (repo.access === "private" && !authorization))
    return authorization
      ? hubError(404, "RepoNotFound", "Repository not found")
      : hubError(401, undefined, "Invalid username or password.");
  const head = Object.keys(repo.commits).at(-1);
  const sha = { HEAD: head, main: head, "refs/convert/parquet": CONVERTED }[revision] ?? revision;
  const [files, cardData] = sha === CONVERTED ? [repo.converted] : [repo.commits[sha], repo.cardData];
  if (!files) return hubError(404, "RevisionNotFound", `Invalid rev id: ${revision}`);
  if (action === "revision") return { json: { _id: "1", id, sha, gated: repo.access === "gated" && "auto", cardData } };
  const isLfs = (name: string) => name.endsWith(".parquet");
  if (action === "tree") {
    const entries = Object.entries(files).map(([name, content]) => {
      const size = Buffer.byteLength(content);
      const lfs = isLfs(name) ? { oid: hash("sha256", content).toString("hex"), size, pointerSize: 130 } : undefined;
      return { type: "file", oid: hash("sha1", content).toString("hex"), size, path: name, lfs };
    });
    const start = Number(url.searchParams.get("cursor"));
    url.searchParams.set("cursor", String(start + PAGE_SIZE));
    const headers = start + PAGE_SIZE < entries.length ? { link: `<${url}>; rel="next"` } : undefined;
    return { headers, json: entries.slice(start, start + PAGE_SIZE) };
  }
  if (repo.access === "gated" && !authorization && path !== "README.md")
    return hubError(401, "GatedRepo", `Access to dataset ${id} is restricted.`);
  const content = files[path];
  if (content === undefined) return hubError(404, "EntryNotFound", "Entry not found");
  return isLfs(path) ? keep(`${sha}/${path}`, content) : { body: content };
}

/** Kaggle: a dataset's facts, and a redirect to the zip of one version. */
function kaggle(datasets: Record<string, KaggleDataset>, { authorization, body, path }: Seen, keep: Keep): Reply {
  const { ownerSlug, datasetSlug, datasetVersionNumber } = JSON.parse(body);
  const dataset = datasets[`${ownerSlug}/${datasetSlug}`];
  const failure = (code: number, message: string) => ({ status: code, json: { code, message } });
  if (authorization && !ACCEPTED.includes(authorization)) return failure(401, "Unauthenticated");
  if (!dataset || (dataset.isPrivate && !authorization)) return failure(403, "Permission 'datasets.get' was denied");
  const { versions, facts } = dataset;
  const totalBytes = Object.values(versions.at(-1) ?? {}).reduce((sum, content) => sum + content.length, 0);
  if (path.endsWith("/GetDataset")) return { json: { totalBytes, currentVersionNumber: versions.length, ...facts } };
  const files = versions[datasetVersionNumber - 1];
  return files ? keep(`${datasetSlug}/${datasetVersionNumber}/archive.zip`, zipOf(files)) : failure(404, "Not found");
}

/** Kaggle: a new access token for a login's refresh token. */
function kaggleLogin({ body }: Seen): Reply {
  const { refreshToken, apiVersion } = JSON.parse(body);
  return refreshToken === REFRESH_TOKEN && apiVersion === "API_VERSION_V1"
    ? { json: { token: TOKEN, expiresIn: 43_200, userName: "ann" } }
    : { status: 401, json: { code: 401, message: "Unauthenticated" } };
}

/**
 * Both hubs at one address, a file store at another, and a proxy that refuses all, which keeps any request that is
 * meant for another machine on this one.
 */
export async function startHubs(content: {
  repos?: Record<string, Repo>;
  kaggle?: Record<string, KaggleDataset>;
  files?: Record<string, Reply>;
}) {
  const files = content.files ?? {};
  const store = await serve((_, url) => files[decodeURIComponent(url.pathname.slice(1))]);
  const keep: Keep = (name, body) => {
    files[name] = { body, headers: { "x-goog-hash": `crc32c=AAAAAA==, md5=${hash("md5", body).toString("base64")}` } };
    return { status: 302, headers: { location: `${store.url}/${name}?X-Goog-Signature=5ecre7` } };
  };
  const hub = await serve((request, url) => {
    if (url.pathname === "/api/v1/users.AccountService/GenerateAccessToken") return kaggleLogin(request);
    return url.pathname.startsWith("/api/v1/datasets.DatasetApiService/")
      ? kaggle(content.kaggle ?? {}, request, keep)
      : huggingFace(content.repos ?? {}, request, url, keep);
  });
  const proxy = await serve(() => ({ status: 502 }));
  const home = await tempFolder();
  const cache = join(home, "cache");
  const env = {
    HF_ENDPOINT: hub.url,
    KAGGLE_API_ENDPOINT: hub.url,
    HF_HOME: join(home, "hf"),
    http_proxy: proxy.url,
    https_proxy: proxy.url,
    no_proxy: "",
  };
  const events: DownloadEvent[] = [];
  const get = (address: string, settings: Partial<ObtainSettings> = {}) =>
    obtain(address, {
      cache,
      retries: 0,
      onEvent: (event) => events.push(event),
      ...settings,
      env: { ...env, HOME: home, ...settings.env },
    });
  return { hub, store, proxy, home, cache, env, events, get };
}
