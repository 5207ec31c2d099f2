import type { Finding } from "../finding.ts";
import type { ExportableTask } from "./exportable.ts";

/** Another harness's way of laying out a task. */
export interface ExportFormat {
  name: string;
  /** As it reads in a sentence. */
  label: string;
  /** Fills an empty folder. */
  write(task: ExportableTask, folder: string): Promise<Written>;
  /** Shell lines that run the export called `name`, given that `$EXPORTS` is the folder that holds it. */
  commands(name: string): string[];
}

export interface Written {
  /** Paragraphs of the export's README: what is where, and what its figures mean. */
  notes: string[];
  warnings: Finding[];
}
