// Run with a megabyte as its temporary folder. It prints what becomes of scripts and model calls there.
import { rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openBudget } from "../../runtime/model/budget.ts";
import { connectModel } from "../../runtime/model/client.ts";
import { appendEntry } from "../../runtime/model/ledger.ts";
import { NO_USAGE } from "../../runtime/model/usage.ts";
import { type ExecutorOptions, openExecutor } from "../../runtime/sandbox/executor.ts";

const [python, baseUrl] = process.argv.slice(2);
const disk = tmpdir();
const codeOf = ({ code }: { code: string }) => code;

async function scriptsOn(options: ExecutorOptions) {
  const executor = openExecutor({ python, ...options });
  const write = (bytes: number) => {
    const code = `with open("out", "wb") as file: file.write(bytes(${bytes}))`;
    const job = { code, trusted: true, mounts: {}, outputs: ["out"], outFolder: disk };
    return executor.run(job).then(({ outcome }) => outcome, codeOf);
  };
  const outcomes = { small: await write(1000), large: await write(2 ** 21) };
  await executor.close();
  return outcomes;
}

const scripts = {
  warm: await scriptsOn({}),
  cold: await scriptsOn({ cold: true }),
  unconfined: await scriptsOn({ env: { PATH: "" } }),
};

const [ledger, ballast] = [join(disk, "spending.jsonl"), join(disk, "ballast")];
const append = (model: string) => appendEntry(ledger, { format: 1, model, ...NO_USAGE, calls: 1 });
const model = connectModel({ model: "small", baseUrl }, { env: {} }).journalled(join(disk, "journal"));
const key = { node: "0", role: "engineer", attempt: 0 };
const call = () =>
  model.complete({ key, messages: [{ role: "user", content: "Hello" }] }).then(({ text }) => text, codeOf);

await append("before");
await writeFile(ballast, new Uint8Array(2 ** 21)).catch(codeOf);
// This line begins in the ledger's last block, and has no room to end.
const full = { call: await call(), append: await append("long".repeat(20_000)).catch(codeOf) };
await rm(ballast);
await append("after");
const freed = { call: await call(), callsInLedger: (await openBudget({ ledger })).spent().calls };
process.stdout.write(JSON.stringify({ ...scripts, full, freed }));
