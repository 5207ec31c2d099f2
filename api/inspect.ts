import { profileOf, readDataset } from "../intake/dataset.ts";
import type { IntakeOptions, Profile } from "../intake/types.ts";
import { scratchFolder } from "../runtime/files.ts";
import { checkNumbers } from "./check.ts";
import { pathOf, type SourceOptions } from "./sources.ts";

export interface InspectOptions extends IntakeOptions, SourceOptions {}

export function intakeOptions(options: IntakeOptions): IntakeOptions {
  const { delimiter, decimal, dateOrder, encoding, header, skipRows, missing, decode } = options;
  return { delimiter, decimal, dateOrder, encoding, header, skipRows, missing, decode };
}

/** Reads a file, folder, archive or address, and tells what it holds and what was skipped. */
export async function inspect(dataset: string, options: InspectOptions = {}): Promise<Profile> {
  checkNumbers(options);
  const path = await pathOf(dataset, options);
  await using scratch = await scratchFolder();
  const { signal, onEvent } = options;
  return profileOf(await readDataset(path, { ...intakeOptions(options), workFolder: scratch.path, signal, onEvent }));
}
