import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { type HeldoutError, sharedInputError } from "../../runtime/errors.ts";
import type { Environment } from "../../runtime/model/endpoint.ts";
import type { Credential } from "./source.ts";

export async function textIn(file: string): Promise<string | undefined> {
  return existsSync(file) ? new TextDecoder().decode(await readFile(file)).trim() : undefined;
}

/** The token in the first of these variables, or else files, that holds one. */
export async function findToken(
  env: Environment,
  variables: string[],
  files: string[],
): Promise<Credential | undefined> {
  for (const place of [...variables, ...files]) {
    const token = variables.includes(place) ? env[place]?.trim() : await textIn(place);
    if (!token) continue;
    if (/^[!-~]+$/.test(token)) return { place, authorization: `Bearer ${token}`, secrets: [token] };
    throw badCredential(`${place} holds a character that no token has.`, "Copy the token again, on one line.");
  }
  return undefined;
}

/** A shared error, since every other dataset from that hub would fail in the same way. */
export function badCredential(message: string, remedy: string): HeldoutError {
  return sharedInputError("bad-credential", message, remedy);
}
