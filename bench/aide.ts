// Runs AIDE and the `aide` strategy on the same scripted replies. Ours also refits and grades its winner.
//   node bench/aide.ts <a Python that has aideml, pandas and scikit-learn>
import { availableParallelism, loadavg } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { heldoutSearch, type Timing, timeSearch } from "./aide/stage.ts";

const STEPS = 20;
const TARGET_RATIO = 1 / 3;

const [python] = process.argv.slice(2);
if (!python) throw new Error("Give the path of a Python that has aideml.");

const theirs = await timeSearch(async ({ task, folder, baseUrl }) => {
  // AIDE sends its default models' calls to OpenAI whatever the base URL, so all three are renamed.
  const models = ["agent.code", "agent.feedback", "report"].map((role) => `${role}.model=scripted`);
  const settings = [
    `data_dir=${join(task, "public")}`,
    "goal=Predict y",
    `agent.steps=${STEPS}`,
    "generate_report=false",
  ];
  const env = { PATH: process.env.PATH, OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: "unused" };
  await execa(resolve(python), ["-m", "aide.run", ...settings, ...models], { cwd: folder, env, extendEnv: false });
});
// AIDE runs a script once, so one fold is like for like.
const ours = await timeSearch(heldoutSearch(STEPS, "--strategy", "aide", "--folds", "1"));
const oursOnDefaultFolds = await timeSearch(heldoutSearch(STEPS, "--strategy", "aide"));

const shown = ({ seconds, calls }: Timing) => ({ seconds, callsPerNode: calls / STEPS });
const ratio = ours.seconds / theirs.seconds;
const timings = { aideml: shown(theirs), heldout: shown(ours), heldoutOnDefaultFolds: shown(oursOnDefaultFolds) };
const machine = { cores: availableParallelism(), load: loadavg()[0] };
console.log(JSON.stringify({ nodes: STEPS, ...timings, ratio, targetRatio: TARGET_RATIO, ...machine }, null, 2));
if (ratio > TARGET_RATIO || ours.calls !== STEPS) process.exitCode = 1;
