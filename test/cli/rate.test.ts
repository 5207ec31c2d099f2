import { expect, test } from "vitest";
import { startCli } from "../support/cli.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

test("ratings printed as CSV keep their warnings, on standard error", async () => {
  const battles = "task,model_a,model_b,winner\nt1,ann,bob,ann\nt2,ann,bob,bob\nt3,ann,bob,ann\n";
  const cwd = await writeFiles(await tempFolder(), { "battles.csv": battles });
  const { stdout, stderr } = await startCli(["rate", "battles.csv", "--format", "csv", "--exclude", "t3"], { cwd });
  expect(stderr).toContain("Rated without t3.");
  expect(stdout).toMatch(/ann/);
  expect(stdout).not.toContain("Rated without");
});
