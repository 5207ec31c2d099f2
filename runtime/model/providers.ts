export interface Provider {
  baseUrl: string;
  /** A variable that the provider's own tools read for another address. */
  baseUrlEnv?: string;
  /** Absent for a server that people run themselves, which needs no key and sends no bill. */
  keyEnv?: string;
  capField?: "max_completion_tokens";
  /** The strictest reply format that it honours, where that is not `json_schema`. */
  replyFormat?: "json_object" | "text";
  /** Its replies say what they cost. */
  reportsCost?: true;
  /** The request fields that ask it to search the web before it answers. */
  webSearch?: Record<string, unknown>;
}

export const PROVIDERS: ReadonlyMap<string, Provider> = new Map(
  Object.entries<Provider>({
    openai: {
      baseUrl: "https://api.openai.com/v1",
      baseUrlEnv: "OPENAI_BASE_URL",
      keyEnv: "OPENAI_API_KEY",
      capField: "max_completion_tokens",
      webSearch: { web_search_options: {} },
    },
    anthropic: { baseUrl: "https://api.anthropic.com/v1", keyEnv: "ANTHROPIC_API_KEY", replyFormat: "text" },
    gemini: { baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai", keyEnv: "GEMINI_API_KEY" },
    deepseek: { baseUrl: "https://api.deepseek.com/v1", keyEnv: "DEEPSEEK_API_KEY", replyFormat: "json_object" },
    openrouter: {
      baseUrl: "https://openrouter.ai/api/v1",
      keyEnv: "OPENROUTER_API_KEY",
      reportsCost: true,
      webSearch: { plugins: [{ id: "web" }] },
    },
    groq: { baseUrl: "https://api.groq.com/openai/v1", keyEnv: "GROQ_API_KEY" },
    mistral: { baseUrl: "https://api.mistral.ai/v1", keyEnv: "MISTRAL_API_KEY" },
    together: { baseUrl: "https://api.together.xyz/v1", keyEnv: "TOGETHER_API_KEY" },
    xai: { baseUrl: "https://api.x.ai/v1", keyEnv: "XAI_API_KEY" },
    ollama: { baseUrl: "http://127.0.0.1:11434/v1" },
    vllm: { baseUrl: "http://127.0.0.1:8000/v1" },
    llamacpp: { baseUrl: "http://127.0.0.1:8080/v1" },
    lmstudio: { baseUrl: "http://127.0.0.1:1234/v1" },
  }),
);
