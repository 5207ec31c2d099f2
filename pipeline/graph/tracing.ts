/** LangChain reads these on every call: the first four send prompts and data to LangSmith, the last prints them. */
const SWITCHES = [
  "LANGSMITH_TRACING",
  "LANGSMITH_TRACING_V2",
  "LANGCHAIN_TRACING",
  "LANGCHAIN_TRACING_V2",
  "LANGCHAIN_VERBOSE",
];

// The environment belongs to the whole process, so overlapping runs must share one count.
let holders = 0;
const hidden = new Map<string, string>();

/** Keeps tracing off until disposed, unless HELDOUT_TRACING is `true` and data may leave the machine. */
export function suspendTracing(localOnly: boolean): Disposable {
  if (process.env.HELDOUT_TRACING === "true" && !localOnly) return { [Symbol.dispose]() {} };
  holders++;
  for (const name of SWITCHES) {
    const value = process.env[name];
    if (value !== undefined) hidden.set(name, value);
    delete process.env[name];
  }
  return {
    [Symbol.dispose]() {
      if (--holders > 0) return;
      Object.assign(process.env, Object.fromEntries(hidden));
      hidden.clear();
    },
  };
}
