import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { readDataset } from "../../intake/dataset.ts";
import type { Dataset } from "../../intake/types.ts";
import { type Random, seededRandom } from "../../runtime/random.ts";
import { tempFolder, writeFiles } from "./folders.ts";

type Row = Record<string, string | number>;

export const rowsOf = (count: number, name: string, row: (index: number, random: Random) => Row): Row[] => {
  const random = seededRandom(name);
  return Array.from({ length: count }, (_, index) => row(index, random));
};

export const csv = (rows: Row[], delimiter = ",") => stringify(rows, { header: true, delimiter });

export const day = (index: number) => new Date(Date.UTC(2021, 0, 1 + index)).toISOString().slice(0, 10);

/** Writes files into a new folder of the given name. */
export async function datasetFolder(name: string, files: Record<string, string | Uint8Array>): Promise<string> {
  return writeFiles(join(await tempFolder(), name), files);
}

export async function datasetOf(name: string, files: Record<string, string | Uint8Array>): Promise<Dataset> {
  return readDataset(await datasetFolder(name, files), { workFolder: await tempFolder() });
}

/** A shop's takings follow the weather, with noise. `cash` and `card` add up to `takings`, so they leak it. */
export function shopRows(count = 1200, name = "shop"): Row[] {
  return rowsOf(count, name, (index, random) => {
    const [warmth, rain, staff] = [random() * 30, random() * 10, 1 + Math.floor(random() * 4)];
    const takings = Math.round(300 + 12 * warmth - 9 * rain + 25 * staff + 260 * random());
    const cash = Math.round(takings * random());
    return {
      receipt_no: index + 1,
      warmth: warmth.toFixed(2),
      rain: rain.toFixed(2),
      staff,
      cash,
      card: takings - cash,
      takings,
    };
  });
}

export const shopFolder = (name = "shop") => datasetFolder(name, { "shop.csv": csv(shopRows(1200, name)) });
