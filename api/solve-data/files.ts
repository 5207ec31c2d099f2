import { constants, copyFile, mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import type { Card } from "../../intake/types.ts";

const OPEN_FILES = 16;

/** Copies, since a link would let a script that runs without a sandbox write to the user's own files. */
export async function copyFiles(files: { name: string; path: string }[], folder: string): Promise<void> {
  await pLimit(OPEN_FILES).map(files, async ({ name, path }) => {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await copyFile(path, join(folder, name), constants.COPYFILE_FICLONE);
  });
}

/** The goal and heldout's own remarks come first, because a prompt keeps only the start of a long description. */
export function descriptionOf(goal: string | undefined, remarks: string[], card: Card | undefined): string {
  const parts = [goal?.trim(), remarks.join(" "), card?.text && `From ${card.file}:\n\n${card.text.trim()}`];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
