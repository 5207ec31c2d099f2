import { counted } from "../../runtime/figures.ts";
import type { BuildContext } from "./context.ts";

/** Takes the recipe's copies out of a task that has been cut. False if it names none. */
export async function dropCopies({ database, recipe: { copies = [] }, notes }: BuildContext): Promise<boolean> {
  if (copies.length === 0) return false;
  const isCopy = `position IN (SELECT unnest([${copies}]))`;
  const rows = await database.number(`DELETE FROM placed WHERE ${isCopy}`);
  await database.run(`DELETE FROM test WHERE ${isCopy}; CREATE OR REPLACE VIEW train_values AS FROM train`);
  notes.push(`Dropped ${counted(rows, "copied row")}.`);
  return true;
}
