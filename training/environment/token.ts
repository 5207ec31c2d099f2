import { inputError } from "../../runtime/errors.ts";
import { isLoopbackHost } from "../../runtime/http-server.ts";

const DEFAULT_VARIABLE = "HELDOUT_SERVE_TOKEN";
/** What a header can carry, and too long to guess. */
const STRONG_TOKEN = /^[\x21-\x7e]{16,}$/;

/** The user's own token, if there is one. On loopback the server can make its own, and puts that in its address. */
export function tokenFor(host: string, variable: string | undefined): string | undefined {
  const name = variable ?? DEFAULT_VARIABLE;
  const token = process.env[name]?.trim();
  const remedy = `Set ${name} to a secret, such as the output of \`openssl rand -hex 24\`.`;
  if (!token) {
    if (variable === undefined && isLoopbackHost(host)) return undefined;
    const why = variable === undefined ? `Other machines can reach ${host}, so it needs a token, but ` : "";
    throw inputError("token-needed", `${why}${name} is not set.`, remedy);
  }
  if (STRONG_TOKEN.test(token)) return token;
  throw inputError("weak-token", `${name} must hold 16 or more ASCII characters, and no space.`, remedy);
}
