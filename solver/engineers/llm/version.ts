import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { listFiles, sha256, sha256File } from "../../../runtime/files.ts";

const PROMPT_FOLDERS = ["engineers/llm", "strategies"];

/** Changes whenever a prompt, a strategy or the bundled knowledge does, so that results from different ones can be told apart. */
export async function promptsHash(): Promise<string> {
  const hashes: string[][] = [];
  for (const name of PROMPT_FOLDERS) {
    const folder = fileURLToPath(new URL(`../../${name}`, import.meta.url));
    for (const file of await listFiles(folder)) hashes.push([name, file, await sha256File(join(folder, file))]);
  }
  return sha256(JSON.stringify(hashes));
}
