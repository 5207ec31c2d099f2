import { wordsOf } from "../../intake/names.ts";

const MAX_SLUG_LENGTH = 40;

function slug(name: string): string {
  const words = wordsOf(name.normalize("NFKD").replace(/\p{M}/gu, "")).map((word) => word.replace(/[^a-z0-9]/g, ""));
  return words.filter(Boolean).join("-").slice(0, MAX_SLUG_LENGTH).replace(/-$/, "");
}

/** One id for each of a dataset's proposals, fit to be a folder's name. */
export function taskIds(dataset: string, names: readonly string[]): string[] {
  const ids: string[] = [];
  for (const name of names) {
    const base = `${slug(dataset) || "dataset"}-${slug(name) || "task"}`;
    let id = base;
    for (let copy = 2; ids.includes(id); copy++) id = `${base}-${copy}`;
    ids.push(id);
  }
  return ids;
}
