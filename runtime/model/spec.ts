import { z } from "zod";
import { sharedInputError } from "../errors.ts";
import { API_NAMES, type ModelSpec } from "./types.ts";

const price = z.number().nonnegative();
const tokens = z.number().int().positive().optional();

const specSchema = z.object({
  model: z.string(),
  baseUrl: z.string().optional(),
  api: z.enum(API_NAMES).optional(),
  apiKeyEnv: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, "Give the name of the variable that holds the key, not the key")
    .optional(),
  temperature: z.number().nonnegative().optional(),
  maxOutputTokens: tokens,
  // Timers overflow a little beyond 24 days.
  timeoutSeconds: z.number().positive().max(2_000_000).optional(),
  headers: z.record(z.string().regex(/^[\w-]+$/), z.string().regex(/^[ -~]*$/, "Use printable ASCII")).optional(),
  body: z
    .looseObject({ max_tokens: tokens, max_completion_tokens: tokens, stream: z.literal(false).optional() })
    .optional(),
  prices: z
    .object({ inputUsdPerMillion: price, outputUsdPerMillion: price, cachedInputUsdPerMillion: price.optional() })
    .optional(),
});

/** Checks a model's settings. An output cap given in `body` becomes `maxOutputTokens`, so that a budget knows of it. */
export function checkSpec(spec: ModelSpec): ModelSpec {
  const parsed = specSchema.safeParse(spec);
  if (!parsed.success) {
    const message = `The settings of ${spec.model} are not valid:\n${z.prettifyError(parsed.error)}`;
    throw sharedInputError("bad-model-setting", message, "Mend the settings named above.");
  }
  const { max_tokens, max_completion_tokens, ...body } = parsed.data.body ?? {};
  return { ...parsed.data, body, maxOutputTokens: spec.maxOutputTokens ?? max_completion_tokens ?? max_tokens };
}
