import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { NO_USAGE } from "../../runtime/model/usage.ts";
import { type Random, seededRandom } from "../../runtime/random.ts";
import type { Executor } from "../../runtime/sandbox/types.ts";
import type { Family, Parameters } from "../../solver/engineers/builtin/search/family.ts";
import { searchScript } from "../../solver/engineers/builtin/search/script.ts";
import type { Engineer } from "../../solver/engineers/engineer.ts";
import { solveTask } from "../../solver/solve.ts";
import { loadTask } from "../../task/load.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { wave } from "../support/media.ts";
import { type HandWrittenTask, writeTask } from "../support/tasks.ts";

const TRAIN_ROWS = 120;
const TEST_ROWS = 40;

type Example = Record<string, string | number | Buffer>;

/** A noisy picture of any size from 20 to 40 pixels, with stripes in one of red, green and blue, as a PPM file. */
export function stripes(upright: boolean, channel: number, random: Random): Buffer {
  const [width = 0, height = 0] = [random(), random()].map((share) => 20 + Math.floor(21 * share));
  const phase = 7 * random();
  const bytes = Uint8Array.from({ length: width * height * 3 }, (_, at) => {
    const pixel = Math.floor(at / 3);
    const place = upright ? pixel % width : Math.floor(pixel / width);
    return 60 * random() + (at % 3 === channel ? 90 + 90 * Math.sin(place + phase) : 0);
  });
  return Buffer.concat([Buffer.from(`P6 ${width} ${height} 255\n`), bytes]);
}

/** A tone that glides between two pitches, at any of three rates, after a silence of any length. */
export function glide(fromHertz: number, toHertz: number, random: Random): Buffer {
  const rate = [8000, 11_025, 16_000][Math.floor(3 * random())] ?? 0;
  const [silence, seconds] = [0.3 * random(), 0.2 + 0.2 * random()];
  const samples = Array.from({ length: rate * (silence + seconds) }, (_, at) => {
    const time = at / rate - silence;
    const turns = time * (fromHertz + ((toHertz - fromHertz) * time) / seconds / 2);
    return 128 + (time < 0 ? 0 : 80 * Math.sin(2 * Math.PI * turns) + 10 * random());
  });
  return wave(samples, rate);
}

/** A task whose target is `y`. Each cell that is a Buffer becomes a file. */
export async function exampleTask(
  spec: Omit<HandWrittenTask["spec"], "targets">,
  example: (row: number, random: Random) => Example,
): Promise<string> {
  const random = seededRandom("media");
  const files: Record<string, Buffer> = {};
  const rows = Array.from({ length: TRAIN_ROWS + TEST_ROWS }, (_, id) => {
    const cells = Object.entries(example(id, random)).map(([column, cell]) => {
      if (!Buffer.isBuffer(cell)) return [column, cell];
      files[`media/${column}-${id}`] = cell;
      return [column, `media/${column}-${id}`];
    });
    return { id, ...Object.fromEntries(cells) };
  });
  const folder = await tempFolder();
  await writeFiles(join(folder, "public"), files);
  const [train, test] = [rows.slice(0, TRAIN_ROWS), rows.slice(TRAIN_ROWS)];
  return writeTask(folder, { spec: { ...spec, targets: ["y"] }, train, test });
}

interface Trial {
  draft: number;
  changes?: Parameters;
  /** Python that runs first. */
  before?: string;
}

/** The test score of one of a family's drafts. */
export async function draftScore(family: Family, task: string, executor: Executor, trial: Trial): Promise<number> {
  const engineer: Engineer = {
    id: family.name,
    trusted: true,
    single: true,
    async write({ brief }) {
      const parameters = { ...family.drafts(brief)[trial.draft]?.parameters, ...trial.changes };
      const code = `${trial.before ?? ""}\n${await searchScript({ family, parameters }, brief)}`;
      return { kind: "script", plan: "One draft.", code, usage: NO_USAGE };
    },
  };
  const folder = await tempFolder();
  const { score } = await solveTask(await loadTask(task), { engineer, executor, folder, steps: 1, seed: 0 });
  if (score === null) throw new Error(await readFile(join(folder, "nodes/0/node.json"), "utf8"));
  return score;
}
