// A power cut, on a disk that keeps only what it was told to flush. flushes.c records that as it happens.
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import type { Random } from "../../runtime/random.ts";

export interface Power {
  /** For the command that is watched. */
  env: NodeJS.ProcessEnv;
  /** Harms what was not flushed, and counts each kind of harm. Without `random`, all of that is lost. */
  cut(random?: Random): Record<string, number>;
  /** Counts all that is on the disk now as flushed. */
  settle(): void;
}

/** With `flushes` false, every flush is ignored, as if heldout made none. */
export async function openPower(disk: string, folder: string, flushes: boolean): Promise<Power> {
  const [library, flushed] = [join(folder, "flushes.so"), join(folder, "flushed")];
  await execa("cc", ["-shared", "-fPIC", "-O1", "-o", library, join(import.meta.dirname, "flushes.c")]);
  const recordOf = (inode: number) => join(flushed, String(inode));
  const flushedBytes = (inode: number) => (existsSync(recordOf(inode)) ? readFileSync(recordOf(inode)) : Buffer.of());

  function flushedInodes(inode: number): Map<string, number> {
    const lines = String(flushedBytes(inode)).matchAll(/^(\d+) (.*)$/gm);
    return new Map(Array.from(lines, ([, entry, name]) => [name as string, Number(entry)]));
  }

  function record(path: string): void {
    const found = lstatSync(path);
    if (found.isFile()) writeFileSync(recordOf(found.ino), readFileSync(path));
    if (!found.isDirectory()) return;
    const names = readdirSync(path);
    writeFileSync(recordOf(found.ino), names.map((name) => `${lstatSync(join(path, name)).ino} ${name}\n`).join(""));
    for (const name of names) record(join(path, name));
  }

  function settle(): void {
    rmSync(flushed, { recursive: true, force: true });
    mkdirSync(flushed);
    record(disk);
  }

  function cut(random: Random = () => 0): Record<string, number> {
    const harms: Record<string, number> = {};
    function count(harm: string): void {
      harms[harm] = (harms[harm] ?? 0) + 1;
    }

    /** A name that was not flushed may be lost, or stand for the file that it replaced. What was removed stays so. */
    function harmFolder(parent: string): void {
      const safe = flushedInodes(lstatSync(parent).ino);
      for (const name of readdirSync(parent).sort()) {
        const path = join(parent, name);
        const [found, earlier] = [lstatSync(path), safe.get(name)];
        if (earlier !== found.ino && random() < 0.4) {
          rmSync(path, { recursive: true });
          const isUndone = earlier !== undefined && found.isFile();
          if (isUndone) writeFileSync(path, flushedBytes(earlier));
          count(isUndone ? "rename undone" : "dropped");
        } else if (found.isDirectory()) harmFolder(path);
        else if (found.isFile()) harmFile(path, flushedBytes(found.ino));
      }
    }

    function harmFile(path: string, safe: Buffer): void {
      const written = readFileSync(path);
      if (written.equals(safe)) return;
      const added = written.subarray(safe.length);
      const kept = added.subarray(0, Math.floor(random() * added.length));
      const fates = Object.entries({
        "writes lost": [safe],
        "cut short": [safe, kept],
        "zero-filled": [safe, Buffer.alloc(added.length)],
        "ended in zeros": [safe, kept, Buffer.alloc(added.length - kept.length)],
      });
      // One draw in five leaves the file as it is.
      const fate = fates[Math.floor(random() * (fates.length + 1))];
      if (!fate) return;
      writeFileSync(path, Buffer.concat(fate[1]));
      count(fate[0]);
    }

    harmFolder(disk);
    settle();
    return harms;
  }

  settle();
  return { env: flushes ? { LD_PRELOAD: library, FAULT_DISK: disk, FAULT_FLUSHED: flushed } : {}, cut, settle };
}
