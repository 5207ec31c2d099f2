import { existsSync, globSync, statSync } from "node:fs";
import { mkdtemp, readFile, rename, rm, utimes } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { faultError, messageOf } from "../../runtime/errors.ts";
import { listFiles } from "../../runtime/files.ts";

/** Inline styles are allowed because the plots set them. Nothing can be loaded from, or sent to, anywhere else. */
export const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "media-src 'self'",
  "font-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");

export const APP_FOLDER = fileURLToPath(new URL("../app", import.meta.url));
export const PAGE = "index.html";
const CONFIG = "vite.config.ts";

/** The built app's files, by their paths. */
export type App = Map<string, Buffer>;

/**
 * `folder` holds the built app in `dist/`. In a checkout it holds the sources too, which are built when they are newer.
 */
export async function loadApp(folder = APP_FOLDER, signal?: AbortSignal): Promise<App> {
  const built = join(folder, "dist");
  if (existsSync(join(folder, CONFIG)) && isStale(folder)) return build(folder, signal);
  if (existsSync(join(built, PAGE))) return readApp(built);
  throw faultError("viewer-missing", `The viewer's app is not in ${built}.`, "Install heldout again.");
}

async function readApp(built: string): Promise<App> {
  const files = await listFiles(built);
  return new Map(await Promise.all(files.map(async (file) => [file, await readFile(join(built, file))] as const)));
}

function isStale(folder: string): boolean {
  const changedAt = (path: string) => statSync(join(folder, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const sources = globSync("**/*.*", { cwd: folder, exclude: ["dist*", "node_modules"] });
  return Math.max(...sources.map(changedAt)) > changedAt(join("dist", PAGE));
}

/**
 * Each build goes to a scratch folder of its own and is read from there, so any number of viewers can build at once.
 */
async function build(folder: string, signal: AbortSignal | undefined): Promise<App> {
  const { execa } = await import("execa");
  const started = new Date();
  const scratch = await mkdtemp(join(folder, "dist-"));
  const fresh = join(scratch, "fresh");
  try {
    const vite = fileURLToPath(new URL("bin/vite.js", import.meta.resolve("vite/package.json")));
    // Under a test runner's NODE_ENV, React's development build would be bundled.
    const options = { cwd: folder, env: { NODE_ENV: "production" }, cancelSignal: signal };
    // Vite would refuse a second build of one project, though these share no output.
    await execa(process.execPath, [vite, "build", "--config", CONFIG, "--outDir", fresh, "--bypass-lock"], options);
    // The build is dated from its start, so that a source saved meanwhile makes it stale.
    await utimes(join(fresh, PAGE), started, started);
    const app = await readApp(fresh);
    // Either rename fails only if another builder has just made the same one.
    await rename(join(folder, "dist"), join(scratch, "old")).catch(() => {});
    await rename(fresh, join(folder, "dist")).catch(() => {});
    return app;
  } catch (error) {
    signal?.throwIfAborted();
    const message = `Cannot build the viewer's app: ${messageOf(error)}`;
    throw faultError("viewer-not-built", message, "Run `npm install` in the checkout, and try again.", error);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
