import { glob, rm } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { inputError } from "../../runtime/errors.ts";
import { writeJson } from "../../runtime/files.ts";
import { type Entrant, parametersSchema } from "../play/contestant.ts";
import { folderName, holdsWork, type Played, readIfThere } from "./store.ts";

const identitySchema = parametersSchema.extend({ name: z.string(), model: z.string(), strategy: z.string() });
export type Identity = z.infer<typeof identitySchema>;

/** `contestants.json`: what each name has stood for in this arena, including names that the lineup has since dropped. */
export const rosterSchema = z.object({ format: z.literal(1), contestants: z.array(identitySchema) });

export function identityOf({ name, engineer, strategy, parameters }: Entrant, usualStrategy: string): Identity {
  return { name, model: engineer.id, strategy: strategy ?? usualStrategy, ...parameters };
}

/** Refuses a name that returns with other settings, unless nothing was played under it, as after a mistyped URL. */
export async function enrol(arena: string, identities: Identity[], played: Played[]): Promise<void> {
  const path = join(arena, "contestants.json");
  const stored = (await readIfThere(path, rosterSchema))?.contestants ?? [];
  const roster = new Map(stored.map((identity) => [identity.name, identity]));
  for (const identity of identities) {
    const earlier = roster.get(identity.name) ?? shownByMatches(identity, played);
    if (!isDeepStrictEqual(earlier, identity)) await startAfresh(arena, earlier, identity);
    roster.set(identity.name, identity);
  }
  await writeJson(path, { format: 1, contestants: [...roster.values()] });
}

/** A folder with no roster tells a contestant's model and strategy, but not its parameters. */
function shownByMatches(identity: Identity, played: Played[]): Identity {
  const match = played.find(({ contestant, match }) => match && contestant === identity.name)?.match;
  return match ? { ...identity, model: match.engineer, strategy: match.strategy ?? match.budget.strategy } : identity;
}

async function startAfresh(arena: string, earlier: Identity, now: Identity): Promise<void> {
  const folders: string[] = [];
  for await (const match of glob(`matches/*/${folderName(now.name)}/seed-*`, { cwd: arena })) {
    folders.push(join(arena, match));
    if (await holdsWork(join(arena, match))) throw changed(earlier, now);
  }
  for (const folder of folders) await rm(folder, { recursive: true });
}

function changed(earlier: Record<string, unknown>, now: Identity): Error {
  const shown = (value: unknown) => JSON.stringify(value) ?? "unset";
  const changes = (Object.keys({ ...earlier, ...now }) as (keyof Identity)[])
    .filter((key) => !isDeepStrictEqual(earlier[key], now[key]))
    .map((key) => `${key} was ${shown(earlier[key])} and is now ${shown(now[key])}`);
  return inputError(
    "contestant-changed",
    `The contestant "${now.name}" has played in this arena with other settings: ${changes.join("; ")}.`,
    "Give it a new name in a --config file, or choose another --out.",
  );
}
