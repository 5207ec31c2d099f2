import { unescape as percentDecoded } from "node:querystring";
import { type HeldoutError, inputError, sharedInputError } from "../../runtime/errors.ts";
import { sha256 } from "../../runtime/files.ts";
import type { Environment } from "../../runtime/model/endpoint.ts";

const SECRET_PARAMETER = /token|secret|passw|credential|signature|auth|(^|[-_])(sig|jwt|code)$|key$/i;

/** A dataset as it may be shown and stored. A hash keeps two URLs that differ only in their secrets apart. */
export function withoutSecrets(dataset: string): string {
  if (!/^\w+:\/\//.test(dataset)) return dataset;
  const hidden = `hidden-${sha256(dataset).slice(0, 6)}`;
  return dataset
    .replace(/(?<=^\w+:\/\/)[^/?#]*@/, `${hidden}@`)
    .replace(/(?<=[?&#])([^=&#]+)=[^&#]*/g, (pair, name) => (SECRET_PARAMETER.test(name) ? `${name}=${hidden}` : pair));
}

/** The values in a URL that `withoutSecrets` hides, both as written and as a server reads them. */
export function secretsIn(url: URL): string[] {
  return [...url.searchParams].flatMap(([name, value]) =>
    SECRET_PARAMETER.test(name) ? [value, encodeURIComponent(value)] : [],
  );
}

/** The parts of the path of a URL, with or without its scheme. */
export function segmentsOf(address: string): string[] {
  const path = address.replace(/^(\w+:\/\/)?[^/]*/, "").replace(/[?#].*/s, "");
  return path
    .split("/")
    .filter(Boolean)
    .map((segment) => percentDecoded(segment));
}

/** Whether this can be a hub's name for an owner or a dataset. */
export function isHubName(name: string | undefined): name is string {
  return /^\w[\w.-]*$/.test(name ?? "");
}

export function badAddress(address: string, remedy: string): HeldoutError {
  return inputError("bad-address", `"${withoutSecrets(address)}" is not the address of a dataset.`, remedy);
}

/** The server that a variable names in place of a hub's own. */
export function endpointIn(env: Environment, variable: string): URL | undefined {
  if (!env[variable]) return undefined;
  const url = URL.parse(env[variable]);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  const message = `${variable} must be an HTTP URL with no password in it.`;
  throw sharedInputError("bad-endpoint", message, "Write it like https://hub.example.com, or unset it.");
}

/** An endpoint, ready for a path to be added. */
export function baseOf({ origin, pathname }: URL): string {
  return origin + pathname.replace(/\/+$/, "");
}
