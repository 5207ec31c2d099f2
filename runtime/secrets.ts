import { inputError } from "./errors.ts";

const SECRET_NAME =
  /((api|access|subscription)[-_]?key|(api|access|auth)[-_]?token|secret|password|authorization|cookie)$|^(key|token)$/i;
const SECRET_VALUE = /^Bearer |^(sk-|gsk_|xai-|hf_|AIza)[\w-]{20,}$/;

/** Whether a setting holds a key, to judge by its name or its shape. */
export function isSecret(name: string, value: unknown): boolean {
  if (typeof value !== "string") return false;
  // `apiKeyEnv` should name a variable. A pasted key may look like a name too, but is rarely all capitals.
  if (name === "apiKeyEnv") return !/^[A-Z_][A-Z\d_]*$/.test(value);
  const url = URL.parse(value);
  const inUrl = url !== null && (url.password !== "" || url.searchParams.keys().some((key) => SECRET_NAME.test(key)));
  return inUrl || SECRET_NAME.test(name) || SECRET_VALUE.test(value);
}

/** Refuses settings that are about to be shared if they hold a key at any depth. The key is never quoted. */
export function refuseSecrets(settings: unknown, source: string, path: string[] = []): void {
  if (typeof settings !== "object" || settings === null) return;
  for (const [name, value] of Object.entries(settings)) {
    if (isSecret(name, value)) {
      throw inputError(
        "literal-key",
        `${source}: ${[...path, name].join(".")} seems to hold a key.`,
        "Put the key in an environment variable, and give that variable's name, in capitals, as apiKeyEnv.",
      );
    }
    refuseSecrets(value, source, [...path, name]);
  }
}
