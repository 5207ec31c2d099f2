import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { execa } from "execa";
import { create } from "tar";
import { writeAtomic } from "../../runtime/files.ts";
import { ensurePython } from "../../runtime/python/environment.ts";
import { seededRandom } from "../../runtime/random.ts";
import { regressionTask } from "../../test/support/tasks.ts";

export interface Workload {
  /** Writes the inputs into a folder, and returns the command's arguments. */
  prepare(folder: string): Promise<string[]>;
  /** A landmark belongs to the first phase that matches it. */
  phases: Record<string, RegExp>;
}

const MODEL = ["--model", "local/one"];

const SEARCH_PHASES = {
  "model call": /\/journal|spending/,
  folds: /\/folds|blind/,
  refit: /refit/,
  script: /\/temporary\/|attempt-/,
  "storing a node": /\/nodes/,
  grading: /submission\.csv|solution\.py|report\.md|result\.json/,
};

export const WORKLOADS: Record<string, Workload> = {
  generate: {
    prepare: async (folder) => ["generate", ...(await writeDatasets(folder)), ...MODEL, "--calibration-steps", "0"],
    phases: {
      "model call": /\/calls|spending/,
      script: /\/temporary\//,
      intake: /\/intake/,
      building: /\.building/,
      verifying: /verify-/,
      publishing: /shop-total|index\.json|drafts$/,
    },
  },
  solve: {
    async prepare(folder) {
      const task = await regressionTask(join(folder, "task"), 300);
      return ["solve", task, ...MODEL, "--steps", "6", "--folds", "2", ...(await barePython(folder))];
    },
    phases: SEARCH_PHASES,
  },
  arena: {
    async prepare(folder) {
      const tasks = [
        await regressionTask(join(folder, "first"), 200),
        await regressionTask(join(folder, "second"), 250),
      ];
      const terms = ["--steps", "2", "--folds", "1", "--blind"];
      return ["arena", ...tasks, ...MODEL, "--model", "local/two", ...terms, ...(await barePython(folder))];
    },
    phases: { ...SEARCH_PHASES, rating: /match\.json|ratings\.|manifest/ },
  },
};

/** A warm interpreter with no libraries to import starts at once. */
async function barePython(folder: string): Promise<string[]> {
  const { python } = await ensurePython();
  await execa(python, ["-m", "venv", "--without-pip", join(folder, "python")]);
  return ["--python", join(folder, "python/bin/python")];
}

/** A shop whose `cash` and `card` add up to its takings, and a lottery in an archive. */
async function writeDatasets(folder: string): Promise<string[]> {
  const random = seededRandom("faults");
  const draw = (most: number) => Math.round(most * random());
  const shop = Array.from({ length: 1000 }, () => {
    const [warmth, rain] = [draw(3000) / 100, draw(1000) / 100];
    const takings = Math.round(300 + 12 * warmth - 9 * rain + draw(260));
    const cash = draw(takings);
    return { warmth, rain, cash, card: takings - cash, takings };
  });
  const lottery = Array.from({ length: 300 }, () => ({ first: draw(49), second: draw(49) }));
  await writeAtomic(join(folder, "shop/shop.csv"), stringify(shop, { header: true }));
  await writeAtomic(join(folder, "lottery/lottery.csv"), stringify(lottery, { header: true }));
  await create({ file: join(folder, "lottery.tar.gz"), cwd: join(folder, "lottery"), gzip: true }, ["lottery.csv"]);
  return [join(folder, "shop"), join(folder, "lottery.tar.gz")];
}
