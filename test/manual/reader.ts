import { readFileSync } from "node:fs";
import { join } from "node:path";
import { csv, day, rowsOf } from "../support/datasets.ts";
import type { ScriptedRequest } from "../support/scripted-server.ts";

const sales = rowsOf(700, "sales", (index, random) => {
  const [price, adverts] = [5 + 10 * random(), Math.floor(5 * random())];
  const revenue = Math.round(400 - 15 * price + 30 * adverts + 90 * random());
  return { week: day(7 * index), price: price.toFixed(2), adverts, notes: index % 9 ? "" : "stocktake", revenue };
});
const houses = sales.map(({ adverts, revenue }, Id) => ({ Id, Rooms: adverts ?? 0, SalePrice: revenue ?? 0 }));
const arenaPage = readFileSync(join(import.meta.dirname, "../../docs/arena.md"), "utf8");

/** The files that the manual supposes its reader to have. */
export const READERS_FILES = {
  "sales.csv": csv(sales),
  "corpus/sales/sales.csv": csv(sales),
  "datasets.txt": "# Mine\ncorpus/sales\n",
  "corpus/sales/README.md": "# Sales\n\nLicence: MIT\n\nTarget: revenue\n",
  "prices.csv": csv(
    sales.map(({ week = "", price = "", revenue = "" }) => ({ Date: week, Open: price, Close: revenue })),
  ),
  "house-prices/train.csv": csv(houses.slice(0, 600)),
  "house-prices/test.csv": csv(houses.slice(600).map(({ Id, Rooms }) => ({ Id, Rooms }))),
  "scans/scan-1.bin": "0101",
  "notes/shops.md": "## Adverts\nAdverts raise revenue.\n",
  "scores.csv": "task,contestant,score,direction\nt,a,1,higher\nt,b,2,higher\n",
  "ratings.csv": "contestant,real,generated\na,900,950\nb,1000,980\nc,1100,1070\n",
  "batch.jsonl": '{"competition_id": "sales-revenue", "submission_path": "submission.csv"}\n',
  "arena.yaml": (/```yaml\n(.*?)```/s.exec(arenaPage)?.[1] ?? "").replace(/^ *(baseUrl|apiKeyEnv):.*\n/gm, ""),
};

const SCRIPT = `Submit the sample.
\`\`\`python
import os, shutil
if os.path.exists("input/sample_submission.csv"):
    shutil.copy("input/sample_submission.csv", "submission.csv")
else:
    open("submission.csv", "w").write("id,mask\\n1,0")
print("validation_score: 0.5")
\`\`\``;

/** A scripted model that can fill every role on the sales table. */
export function replyTo({ text }: ScriptedRequest): string {
  const task = { table: "sales", targets: ["revenue"], metric: "rmse" };
  if (text.includes("You are the Brainstormer"))
    return JSON.stringify({ proposals: [{ ...task, name: "revenue", idea: "Predict revenue.", reason: "Planning." }] });
  if (text.includes("You are the Designer"))
    return JSON.stringify({ ...task, split: { kind: "time", columns: ["week"] }, title: "Revenue", story: "A shop." });
  return text.includes("# Your job") ? SCRIPT : JSON.stringify({ findings: [] });
}
