// Preloaded into heldout. It names each change that heldout makes to a file, on descriptor 3, and at the chosen moment
// holds the main thread until the benchmark has struck. A clock alone would never hit a window as short as a rename.
import { promises, readSync, writeSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";

/** So long after heldout first reaches a landmark. */
export interface Moment {
  landmark: string;
  delayMs: number;
}

const CHANNEL = 3;
const CHANGES = ["mkdir", "mkdtemp", "writeFile", "appendFile", "rename", "rm"] as const;
/** What differs from one run to the next in the name of a temporary file or folder. */
const RANDOM_PARTS =
  /[\w-]+(?=\.partial)|(?<=(heldout|explore)-)[\w-]+|(?<=(attempt|staging|verify|leaks|blind)-)\w+|(?<=\.locks\/)[\w-]+/g;

let moment: Moment | null = JSON.parse(process.env.FAULT_MOMENT ?? "null");

function hold(): void {
  writeSync(CHANNEL, "holding\n");
  readSync(CHANNEL, Buffer.alloc(1));
}

function reach(landmark: string): void {
  writeSync(CHANNEL, `${landmark}\n`);
  if (landmark !== moment?.landmark) return;
  const { delayMs } = moment;
  moment = null;
  if (delayMs === 0) hold();
  else setTimeout(hold, delayMs).unref();
}

for (const name of CHANGES) {
  const change = promises[name];
  async function watched(...args: unknown[]): Promise<unknown> {
    const what = `${name} ${String(args[name === "rename" ? 1 : 0]).replace(RANDOM_PARTS, "")}`;
    reach(`before ${what}`);
    const result = await Reflect.apply(change, promises, args);
    reach(`after ${what}`);
    return result;
  }
  Object.assign(promises, { [name]: watched });
}
syncBuiltinESMExports();
