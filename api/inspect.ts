import { profileOf, readDataset } from "../intake/dataset.ts";
import type { IntakeOptions, Profile } from "../intake/types.ts";
import { scratchFolder } from "../runtime/files.ts";
import { checkNumbers } from "./check.ts";
import type { CommonOptions } from "./options.ts";

export interface InspectOptions extends IntakeOptions, CommonOptions {}

export function intakeOptions(options: IntakeOptions): IntakeOptions {
  const { delimiter, decimal, dateOrder, encoding, header, skipRows, missing } = options;
  return { delimiter, decimal, dateOrder, encoding, header, skipRows, missing };
}

/** Reads a file, folder or archive, and tells what it holds and what was skipped. */
export async function inspect(dataset: string, options: InspectOptions = {}): Promise<Profile> {
  checkNumbers(options);
  await using scratch = await scratchFolder();
  const { signal, onEvent } = options;
  return profileOf(
    await readDataset(dataset, { ...intakeOptions(options), workFolder: scratch.path, signal, onEvent }),
  );
}
