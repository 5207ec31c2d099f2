import { once } from "node:events";
import { existsSync } from "node:fs";
import { link, readFile, symlink } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { ensurePython } from "../../runtime/python/environment.ts";
import { keepAlive, runProgram } from "../../runtime/python/program.ts";
import { openExecutor } from "../../runtime/sandbox/executor.ts";
import { needsSandbox } from "../support/executor.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { executorFor, open, pythonWith, runOn } from "./sandbox-jobs.ts";

const MARKER = "planted-marker-7f3a";
const PRIVATE = [
  "task/private/answers.csv",
  "task/private/prepare.py",
  "task/private/recipe.json",
  "raw.csv",
  ".git/HEAD",
  "runs/other/best.csv",
];

beforeAll(() => void vi.stubEnv("FAKE_API_KEY", MARKER));
afterAll(() => void vi.unstubAllEnvs());

async function fixture() {
  const files = { "task/public/train.csv": "id,y\n", ...Object.fromEntries(PRIVATE.map((name) => [name, MARKER])) };
  const root = await writeFiles(await tempFolder(), files);
  await symlink(join(root, "task/private/answers.csv"), join(root, "task/public/link.csv"));
  return { root, mounts: { input: join(root, "task/public") } };
}

/** The control for a denial: the same probe, in a plain Python. */
async function unguarded(code: string, mounts: Record<string, string> = {}): Promise<string> {
  const folder = await tempFolder();
  for (const [name, source] of Object.entries(mounts)) await symlink(source, join(folder, name));
  const args = ["-c", `import os; os.chdir(${JSON.stringify(folder)})\n${code}`];
  const result = await keepAlive(runProgram((await ensurePython()).python, args, { env: process.env }));
  if (!result.ok) throw new Error(result.detail);
  return `${result.stdout}\n`;
}

/** Prints each expression's value, or "denied". */
const attempts = (expressions: string[]) => `
import os, socket
for expression in ${JSON.stringify(expressions)}:
    try:
        print(eval(expression))
    except OSError:
        print("denied")
`;

for (const backend of ["warm", "cold"] as const) {
  needsSandbox.describe(`the ${backend} sandbox`, () => {
    test("hides answers, raw data, history and other runs, by any route", async () => {
      const { root, mounts } = await fixture();
      const paths = [...PRIVATE.map((name) => join(root, name)), "input/../private/answers.csv", "input/link.csv"];
      const probe = attempts(paths.map((path) => `open(${JSON.stringify(path)}).read()`));
      expect(await unguarded(probe, mounts)).toBe(`${MARKER}\n`.repeat(paths.length));
      const result = await runOn(backend, `print(open("input/train.csv").read(), end="")${probe}`, { mounts });
      expect(result).toMatchObject({ confined: true, output: `id,y\n${"denied\n".repeat(paths.length)}` });
    });

    test("leaves a script no view of the host, no privileges and no open files but its own streams", async () => {
      const { output } = await runOn(
        backend,
        attempts([
          "sorted(os.listdir('/heldout'))",
          "[line.split()[1] for line in open('/proc/self/status') if line.startswith(('CapEff', 'NoNewPrivs'))]",
          "sorted(name for name in os.listdir('/proc') if name.isdigit())",
          "sorted(os.listdir('/proc/self/fd'))",
          "os.readlink('/proc/self/fd/1')[:4]",
          "os.readlink('/proc/1/fd/1')",
          "bool(os.statvfs('/proc').f_flag & os.ST_RDONLY)",
        ]),
      );
      expect(output.trim().split("\n")).toEqual([
        "['guest', 'work']",
        "['0000000000000000', '1']",
        "['1', '2']",
        "['0', '1', '2', '3']",
        "pipe",
        "denied",
        "True",
      ]);
    });

    test("keeps the parent's environment out", async () => {
      const probe = "import os; print(os.environ, open('/proc/self/environ').read())";
      expect(await unguarded(probe)).toContain(MARKER);
      const { output } = await runOn(backend, probe);
      expect(output).toContain("PYTHONHASHSEED");
      expect(output).not.toContain(MARKER);
    });

    test("reaches no listener, even when unconfined runs are allowed", async () => {
      const server = createServer((socket) => socket.end()).listen(0, "127.0.0.1");
      const connected = vi.fn();
      await once(server.on("connection", connected), "listening");
      const { port } = server.address() as AddressInfo;
      const probe = attempts([`bool(socket.create_connection(("127.0.0.1", ${port}), 5).recv(1) == b"")`]);
      const lenient = openExecutor({ allowUnconfined: true, cold: true });
      try {
        expect((await runOn(backend, probe)).output).toBe("denied\n");
        expect(await runOn(lenient, probe)).toMatchObject({ output: "denied\n", confined: true });
        expect(connected).toHaveBeenCalledTimes(0);
        expect(await unguarded(probe)).toBe("True\n");
        expect(connected).toHaveBeenCalledTimes(1);
      } finally {
        server.close();
        await lenient.close();
      }
    });

    test("cannot change inputs, which may be hard links to a task's files, or write outside its folder", async () => {
      const { root, mounts } = await fixture();
      await link(join(root, "raw.csv"), join(mounts.input, "linked.csv"));
      const writes = [
        "open('input/linked.csv', 'w').write('x')",
        "open('input/new.csv', 'w').write('x')",
        "os.chmod('input/train.csv', 0o600)",
        "os.remove('input/train.csv')",
        `open(${JSON.stringify(join(root, "outside"))}, 'w').write('x')`,
      ];
      const readOnly = "all(os.statvfs(p).f_flag & os.ST_RDONLY for p in ['/', '/dev', '/heldout/guest', os.__file__])";
      const { output } = await runOn(backend, attempts([...writes, readOnly]), { mounts });
      expect(output).toBe(`${"denied\n".repeat(writes.length)}True\n`);
      expect(await readFile(join(root, "raw.csv"), "utf8")).toBe(MARKER);
      expect(existsSync(join(root, "outside"))).toBe(false);
      expect(await unguarded(attempts(writes), mounts)).toBe("1\n1\nNone\nNone\n1\n");
      expect(await readFile(join(root, "raw.csv"), "utf8")).toBe("x");
    });

    test("shares nothing between jobs that run at the same time", async () => {
      const signals = await tempFolder();
      const places = ["note", "/tmp/note", "/dev/shm/note"];
      const probe = attempts([...places, "secret/a"].map((path) => `open("${path}").read()`));
      const plant = `for path in ${JSON.stringify(places)}: open(path, "w").write("${MARKER}")`;
      const wait = "import os, time\nwhile not os.path.exists('signals/go'): time.sleep(0.02)";
      const secret = await writeFiles(await tempFolder(), { a: MARKER });
      await executorFor(backend).describe();
      const first = runOn(backend, `${plant}\n${wait}${probe}`, { mounts: { signals, secret } });
      const second = await runOn(backend, `import time; time.sleep(0.5)${probe}`);
      await writeFiles(signals, { go: "" });
      expect((await first).output).toBe(`${MARKER}\n`.repeat(4));
      expect(second.output).toBe("denied\n".repeat(4));
    });

    test("stops a single write at the disk limit", async () => {
      const code = "with open('big', 'wb') as file: file.write(bytes(8 << 20))";
      expect((await runOn(backend, code, { limits: { diskMb: 16 } })).outcome).toBe("finished");
      expect((await runOn(backend, code, { limits: { diskMb: 2 } })).outcome).toBe("out-of-disk");
    });
  });
}

needsSandbox.test("a task inside a folder that every script can read is refused", async () => {
  const python = await pythonWith();
  const task = await writeFiles(join(python, "../../lib/task"), {
    "public/task.json": "{}",
    "private/answers.csv": "",
  });
  const { executor } = open({ python });
  const running = runOn(executor, "pass", { mounts: { input: join(task, "public") } });
  await expect(running).rejects.toMatchObject({ code: "answers-in-sight" });
});
