// Some servers drop what overflows their context and answer the rest. The only sign is the number of tokens they count.
import { type HeldoutError, sharedInputError } from "../errors.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Answer } from "./reply.ts";
import type { ChatMessage } from "./types.ts";
import { estimateTokens } from "./usage.ts";

/** No context is this small, so a lower count is a placeholder, or leaves out what was cached. */
const LEAST_CONTEXT_TOKENS = 1000;
const MARGIN = 0.9;

/** Tokenizers split text into pieces like these before they split further, so each is at least one token. */
const PIECE = /[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s+/gu;

/** Added to a prompt to see whether the server's count grows with it. */
export const PADDING: ChatMessage = { role: "user", content: "Ignore this line.\n".repeat(16) };

/** `perhaps` where the count is that of a full context, which a whole prompt can also have by chance. */
export function wasCut(
  messages: ChatMessage[],
  { counts, fingerprint }: Answer,
  { api }: Endpoint,
): "yes" | "perhaps" | "no" {
  const { input = 0 } = counts;
  if (api !== "chat" || input < LEAST_CONTEXT_TOKENS) return "no";
  const text = messages.map(({ content }) => content).join("\n");
  if (input < MARGIN * Math.min(text.match(PIECE)?.length ?? 0, estimateTokens(text))) return "yes";
  // Ollama cuts to its context or to half of it, give or take the few tokens that it always keeps.
  const round = [512, 1000].some((size) => Math.abs(input - size * Math.round(input / size)) <= 4);
  return round && fingerprint === "fp_ollama" ? "perhaps" : "no";
}

export function cutPromptError({ url }: Endpoint, { counts }: Answer): HeldoutError {
  return sharedInputError(
    "prompt-truncated",
    `${url.host} read only ${counts.input} tokens of a longer prompt, so its reply is not used.`,
    "Raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH), then repeat the command to continue.",
  );
}
