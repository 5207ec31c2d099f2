import type { ApiName } from "./types.ts";

/** The hosted models that the manual and the help text name. A test checks them against the price list. */
export const EXAMPLE_MODELS = { openai: "openai/gpt-6.1-sol", anthropic: "anthropic/claude-sonnet-5-5" };

export interface Provider {
  /** Where it takes chat completions. */
  baseUrl: string;
  /** A variable that the provider's own tools read for another address. */
  baseUrlEnv?: string;
  /** Absent for a server that people run themselves, which needs no key and sends no bill. */
  keyEnv?: string;
  /** Its own API, where chat completions lose something. */
  native?: {
    api: ApiName;
    baseUrl?: string;
    /** The fields of a user's `body` that this API takes, or that heldout translates for it. */
    fields: string[];
    /** Models that only chat completions serve. */
    except?: RegExp;
  };
  /** Its id in the price list. */
  listedAs?: string;
  /** The default cap on a reply, where its models reason at greater length than most. */
  outputTokens?: number;
  /** Models that cache a chat completions prompt only where it is marked. */
  cacheMarksFor?: RegExp;
  capField?: "max_completion_tokens";
  /** The strictest reply format that it honours, where that is not `json_schema`. */
  replyFormat?: "json_object" | "text";
  /** Its replies say what they cost. */
  reportsCost?: true;
  /** The chat completions fields that ask it to search the web before it answers. */
  webSearch?: Record<string, unknown>;
}

export const PROVIDERS: ReadonlyMap<string, Provider> = new Map(
  Object.entries<Provider>({
    openai: {
      baseUrl: "https://api.openai.com/v1",
      baseUrlEnv: "OPENAI_BASE_URL",
      keyEnv: "OPENAI_API_KEY",
      native: {
        api: "responses",
        fields: ["reasoning_effort", "reasoning", "verbosity", "text", "temperature", "top_p", "service_tier", "user"],
        except: /-search-(preview|api)/,
      },
      listedAs: "openai",
      outputTokens: 64_000,
      capField: "max_completion_tokens",
      webSearch: { web_search_options: {} },
    },
    anthropic: {
      baseUrl: "https://api.anthropic.com/v1",
      keyEnv: "ANTHROPIC_API_KEY",
      native: {
        api: "messages",
        fields: ["reasoning_effort", "thinking", "output_config", "temperature", "top_p", "top_k"],
      },
      listedAs: "anthropic",
      outputTokens: 64_000,
      replyFormat: "text",
    },
    gemini: {
      baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
      keyEnv: "GEMINI_API_KEY",
      native: {
        api: "gemini",
        baseUrl: "https://generativelanguage.googleapis.com/v1beta",
        fields: ["reasoning_effort", "generationConfig", "safetySettings"],
      },
      listedAs: "google",
      outputTokens: 64_000,
    },
    deepseek: {
      baseUrl: "https://api.deepseek.com/v1",
      keyEnv: "DEEPSEEK_API_KEY",
      listedAs: "deepseek",
      outputTokens: 64_000,
      replyFormat: "json_object",
    },
    openrouter: {
      baseUrl: "https://openrouter.ai/api/v1",
      keyEnv: "OPENROUTER_API_KEY",
      listedAs: "openrouter",
      cacheMarksFor: /^anthropic\//,
      reportsCost: true,
      webSearch: { plugins: [{ id: "web" }] },
    },
    groq: { baseUrl: "https://api.groq.com/openai/v1", keyEnv: "GROQ_API_KEY", listedAs: "groq" },
    mistral: { baseUrl: "https://api.mistral.ai/v1", keyEnv: "MISTRAL_API_KEY", listedAs: "mistral" },
    together: { baseUrl: "https://api.together.xyz/v1", keyEnv: "TOGETHER_API_KEY", listedAs: "together" },
    xai: { baseUrl: "https://api.x.ai/v1", keyEnv: "XAI_API_KEY", listedAs: "x-ai" },
    ollama: { baseUrl: "http://127.0.0.1:11434/v1" },
    vllm: { baseUrl: "http://127.0.0.1:8000/v1" },
    llamacpp: { baseUrl: "http://127.0.0.1:8080/v1" },
    lmstudio: { baseUrl: "http://127.0.0.1:1234/v1" },
  }),
);
