import { section } from "../engineers/llm/operator-prompts.ts";

/** Lays a question out like an operator's prompt: the sections that have any text, and then what is wanted. */
export function questionPrompt(sections: string[], job: string): string {
  return [...sections, section("Your job", job)].filter(Boolean).join("\n\n");
}
