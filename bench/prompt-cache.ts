// The share of a 30-node search's input that a provider would read from its cache, for scripts of several lengths.
// Usage: node bench/prompt-cache.ts TASK..., for tasks that predict a number.
import { solve } from "../api/solve.ts";
import { scratchFolder } from "../runtime/files.ts";
import { seededRandom } from "../runtime/random.ts";
import { promptCache, tokensOf } from "../test/support/prompt-cache.ts";
import { startProviderServer, streamOf } from "../test/support/provider-server.ts";

const STEPS = 30;
const SCRIPT_TOKENS = [500, 1000, 2000];
const CRASH_SHARE = 0.2;
const FILLER = "# This line stands for one of a real solution.\n";
const PLAN =
  "Fit gradient-boosted trees on the numeric and encoded columns, with early stopping on a held-out part. ".repeat(2);

/** Each script differs from its first line on, and shifts the sample's predictions so that its score differs too. */
function replyOf(tokens: number, random: () => number): string {
  const code = `shift = ${random()}
import csv
${random() < CRASH_SHARE ? "raise ValueError" : ""}
head, *rows = csv.reader(open("input/sample_submission.csv"))
csv.writer(open("submission.csv", "w")).writerows([head, *[[row[0], float(row[1]) + shift] for row in rows]])
`;
  return `${PLAN}\n\`\`\`python\n${code}${FILLER.repeat((tokens - tokensOf(code)) / tokensOf(FILLER))}\`\`\``;
}

for (const task of process.argv.slice(2)) {
  for (const scriptTokens of SCRIPT_TOKENS) {
    const [count, random] = [promptCache(), seededRandom(0)];
    let written = 0;
    await using server = await startProviderServer((request) => {
      const tokens = count(request);
      written += tokens.cacheWrite;
      return streamOf("messages", { text: replyOf(scriptTokens, random), tokens: { ...tokens, output: scriptTokens } });
    });
    await using out = await scratchFolder();
    const model = { model: "scripted", api: "messages" as const, baseUrl: server.baseUrl };
    const { usage } = await solve(task, { model, steps: STEPS, folds: 1, workers: 1, out: out.path });
    const share = (tokens = 0) => Number((tokens / usage.inputTokens).toFixed(2));
    const { calls, inputTokens, cachedTokens } = usage;
    console.log(
      JSON.stringify({ task, scriptTokens, calls, inputTokens, read: share(cachedTokens), written: share(written) }),
    );
  }
}
