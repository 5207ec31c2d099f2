import { expect, test } from "vitest";
import { connectModel } from "../../runtime/model/client.ts";
import { seededRandom } from "../../runtime/random.ts";
import type { Engineer } from "../../solver/engineers/engineer.ts";
import { llmEngineer } from "../../solver/engineers/llm/engineer.ts";
import { promptCache } from "../support/prompt-cache.ts";
import { startProviderServer, streamOf } from "../support/provider-server.ts";
import type { ScriptedServer } from "../support/scripted-server.ts";
import { reply, slopeScript } from "./fixtures.ts";
import { playSlope } from "./slope-runs.ts";

/** About as long as a generated task's description and preview. */
const DESCRIPTION = "| `weight` | number | weight of the whole animal | 0.015 to 2.7795 |\n".repeat(35);
const FILLER = "# This line stands for one of a real solution.\n".repeat(60);

test.each(["messages", "responses"] as const)(
  "%s serves half of a 30-node search's input from its cache, as time runs out",
  async (api) => {
    const [count, random] = [promptCache(), seededRandom(0)];
    const total = { input: 0, cacheRead: 0 };
    await using server = await startProviderServer((request) => {
      const tokens = count(request);
      total.input += tokens.input;
      total.cacheRead += tokens.cacheRead;
      return streamOf(api, {
        text: reply(slopeScript(6 * random(), { after: FILLER })),
        tokens: { ...tokens, output: 1 },
      });
    });
    const model = llmEngineer(connectModel({ model: "m", api, baseUrl: server.baseUrl }, { env: {} }));
    const engineer: Engineer = {
      ...model,
      write(request) {
        const left = 900 - request.index;
        return model.write({
          ...request,
          brief: { ...request.brief, description: DESCRIPTION, scriptSeconds: left, searchSeconds: left },
        });
      },
    };
    const { nodes } = await playSlope(server as unknown as ScriptedServer, {
      engineer,
      steps: 30,
      strategy: "default",
    });
    expect(nodes).toHaveLength(30);
    expect(total.cacheRead / total.input).toBeGreaterThan(0.5);
  },
);
