import type { ChildProcess } from "node:child_process";
import { rm, statfs, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Random } from "../../runtime/random.ts";
import { type Ending, launch } from "./launch.ts";
import type { Stage } from "./stage.ts";

const BALLAST = "ballast";
/** heldout gives up on a clean stop after five seconds, so a stop that takes as long was not one. */
const PROMPT_MS = 4500;

/** Something that befalls a running command. */
export interface Strike {
  /** Returns the ending of any other command that it ran. */
  land(heldout: ChildProcess, stage: Stage, random: Random): Promise<Ending | undefined>;
  /** Whether a command may end so. One that ends well is held to the undisturbed result instead. */
  allows(ending: Ending): boolean;
  /** Whether what was not flushed is then harmed. */
  cutsPower?: boolean;
  /** Puts the machine right again. */
  lift?(stage: Stage): Promise<void>;
}

const failedAs = ({ stdout }: Ending, code: string) => stdout.includes(`"code": "${code}"`);

/** The heldout process alone, so that whatever it started must end by itself. */
const KILL: Strike = {
  land: async (heldout) => void heldout.kill("SIGKILL"),
  allows: ({ status }) => status === 137,
};

export const STRIKES = {
  kills: KILL,
  "power-cuts": { ...KILL, cutsPower: true },
  // Its whole group, as Ctrl-C does.
  interrupts: {
    land: async (heldout) => void process.kill(-Number(heldout.pid), "SIGINT"),
    allows: ({ status, struck, endedAtMs }) => status === 130 && endedAtMs - Number(struck?.atMs) < PROMPT_MS,
  },
  // Either disk, to the brim or nearly, so that a small write may pass and a later one fail.
  "full-disks": {
    async land(_, { out, temporary }, random) {
      const disk = random() < 0.7 ? out : temporary;
      const { bavail, bsize } = await statfs(disk);
      const blocksLeft = random() < 0.5 ? 0 : Math.floor(200 ** random());
      // heldout's own threads may take some of the room meanwhile.
      await writeFile(join(disk, BALLAST), Buffer.alloc((bavail - blocksLeft) * bsize)).catch(() => {});
      return undefined;
    },
    allows: (ending) => ending.status === 1 && failedAs(ending, "disk-full"),
    async lift({ out, temporary }) {
      for (const disk of [out, temporary]) await rm(join(disk, BALLAST), { force: true });
    },
  },
  // The same command on the same folder.
  rivals: {
    land: (_, { command }) => launch(command),
    allows: (ending) => ending.status === 2 && failedAs(ending, "run-in-use"),
  },
} satisfies Record<string, Strike>;
