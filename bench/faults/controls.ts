import { spawn } from "node:child_process";
import { appendFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Check, openAudit } from "./audit.ts";
import { launch } from "./launch.ts";
import { journalFiles, ledgerFile } from "./remains.ts";
import { clearStage, type Reference, type Stage } from "./stage.ts";

const CHECKS: Check[] = ["results", "paid twice", "ledger", "half-written", "stray process", "leftover"];

/**
 * Whether each check stays quiet on a sound run, and speaks once the harm that it looks for has been done by hand.
 * The sound run also shows that two undisturbed runs agree.
 */
export async function runControls(stage: Stage, reference: Reference): Promise<Record<string, boolean>> {
  const { out, temporary, command } = stage;
  await clearStage(stage);
  const audit = openAudit(stage, reference);
  await audit.inspect(await launch(command));
  await audit.checkLeftovers();
  await audit.close();
  const falseAlarms = audit.violations.splice(0);
  for (const { check, detail } of falseAlarms) console.error(`An undisturbed run fails "${check}": ${detail}`);

  // With nothing to resume from, every call is made again.
  await clearStage(stage);
  const ending = await launch(command);
  const files = [...reference.contents.keys()];
  const task = files.find((file) => file.endsWith("public/test.csv"));
  if (task) await rm(join(out, task));
  else await writeFile(join(out, files.find((file) => file.endsWith("result.json")) as string), '{"format": 1, "sco');
  await rm(join(out, journalFiles(reference.contents)[0] as string));
  await appendFile(join(out, ledgerFile(reference.contents)), `{"calls": ${2 * reference.requests.length}}\n`);
  await writeFile(join(temporary, "forgotten"), "");
  spawn("sleep", ["600"], { stdio: "ignore" });
  await audit.inspect(ending, 0);
  await audit.checkLeftovers();
  await audit.close();

  const speaks = (check: Check) => audit.violations.some((violation) => violation.check === check);
  return {
    "quiet when undisturbed": falseAlarms.length === 0,
    ...Object.fromEntries(CHECKS.map((check) => [check, speaks(check)])),
  };
}
