import { writeFile } from "node:fs/promises";
import { DatabaseSync } from "node:sqlite";
import { execa } from "execa";
import { expect, test } from "vitest";
import { asFullDisk, inputError } from "../../runtime/errors.ts";
import { openDatabase } from "../../runtime/sql.ts";
import { needsSandbox } from "../support/executor.ts";
import { tempFolder } from "../support/folders.ts";
import { startScriptedServer } from "../support/scripted-server.ts";
import { pythonWith } from "./sandbox-jobs.ts";

const thrownBy = (work: () => Promise<unknown>) =>
  work().then(
    () => expect.fail("It did not throw"),
    (error) => error,
  );

test.runIf(process.platform === "linux")("no file is blamed for a full disk, whichever library met it", async () => {
  const duckdb = await openDatabase(":memory:");
  const sqlite = new DatabaseSync(":memory:");
  const [badCell, ...full] = [
    await thrownBy(() => duckdb.run("SELECT 'No space left on device'::INTEGER")),
    await thrownBy(() => duckdb.run("COPY (SELECT 1) TO '/dev/full' (FORMAT csv, USE_TMP_FILE false)")),
    await thrownBy(async () => sqlite.exec("PRAGMA max_page_count = 1; CREATE TABLE t (x)")),
    await thrownBy(() => writeFile("/dev/full", "x")),
  ];
  duckdb.close();
  sqlite.close();
  for (const cause of full) {
    expect(inputError("bad-file", "It is bad.", "Mend it.", cause)).toMatchObject({ code: "disk-full", shared: true });
  }
  expect(asFullDisk(badCell)).toBeUndefined();
});

needsSandbox.test("a full disk is no script's failure, costs no model call and tears no ledger", async () => {
  await using server = await startScriptedServer(["Paid for once."]);
  const disk = await tempFolder();
  const mount = ["--dev-bind", "/", "/", "--size", String(2 ** 20), "--tmpfs", disk];
  const program = new URL("./full-disk-program.ts", import.meta.url).pathname;
  const { stdout } = await execa("bwrap", [...mount, process.execPath, program, await pythonWith(), server.baseUrl], {
    env: { TMPDIR: disk },
  });
  const sizes = { small: "finished", large: "disk-full" };
  expect(JSON.parse(stdout)).toEqual({
    warm: sizes,
    cold: sizes,
    unconfined: sizes,
    full: { call: "disk-full", append: "ENOSPC" },
    freed: { call: "Paid for once.", callsInLedger: 2 },
  });
  expect(server.requests).toHaveLength(1);
});
