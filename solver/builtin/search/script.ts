import { z } from "zod";
import type { TaskBrief } from "../../engineer.ts";
import { assemble, settingsIn, withSettings } from "../script.ts";
import type { Family, Parameters } from "./family.ts";

const settingsSchema = z.object({ family: z.string() }).catchall(z.union([z.number(), z.string(), z.boolean()]));

export async function searchScript(family: Family, parameters: Parameters, brief: TaskBrief): Promise<string> {
  const sideTables = brief.sideTables.length > 0 ? ["joins"] : [];
  const code = await assemble([...sideTables, ...family.parts(parameters, brief), "submit"]);
  return withSettings(code, { family: family.name, ...parameters });
}

/** What `searchScript` was given. A script from elsewhere, such as an earlier release, has nothing to tell. */
export function readScript(code: string): { family: string; parameters: Parameters } | undefined {
  const parsed = settingsSchema.safeParse(settingsIn(code));
  if (!parsed.success) return undefined;
  const { family, ...parameters } = parsed.data;
  return { family, parameters };
}
