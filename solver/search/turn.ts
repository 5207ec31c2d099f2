import type { Usage } from "../../runtime/model/types.ts";
import { addUsage, NO_USAGE } from "../../runtime/model/usage.ts";
import { seededRandom } from "../../runtime/random.ts";
import { mean } from "../../runtime/statistics.ts";
import type { Engineer, Guidance, Question } from "../engineers/engineer.ts";
import { journalFolder, nodeScope, runScope } from "../run-folder.ts";
import { lastError } from "../scoring/attempt.ts";
import { openKnowledge } from "../strategies/knowledge/index.ts";
import type { Ask, Proposal, Steering, Strategy, Trial, Turn } from "../strategies/strategy.ts";
import { type Operator, rankNodes, type SearchNode, unrunNode } from "./node.ts";
import type { Run } from "./runner.ts";
import type { View } from "./schedule.ts";

const END: Proposal = { operator: "draft", parent: null, written: { kind: "exhausted" } };

/** Who makes a node. */
export interface Maker {
  engineer: Engineer;
  policy: Strategy;
  /** The time that it is told is left, where it may not plan for all of it. */
  searchSeconds?: number;
  /** Makes the node instead, should this maker have nothing more to try. */
  otherwise?: Maker;
}

/** What a node costs before its script is run. */
interface Bill {
  /** By the name of the call, since a turn that is taken again gets its earlier replies from the journal for nothing. */
  usage: Map<string, Usage>;
  trialSeconds?: number;
}

interface Step extends Maker {
  run: Run;
  index: number;
  bill: Bill;
  signal?: AbortSignal;
  /** Emits `node-started`, the first time that it is called. */
  announce(origin: Pick<Proposal, "operator" | "parent">): void;
}

/** Lets the strategy take its turn, and adds up what that cost. */
export async function propose(
  run: Run,
  index: number,
  maker: Maker,
  signal: AbortSignal | undefined,
): Promise<Proposal & Pick<SearchNode, "usage" | "trialSeconds" | "claimed">> {
  const bill: Bill = { usage: new Map() };
  let announced = false;
  const announce: Step["announce"] = ({ operator, parent }) => {
    if (!announced) run.onEvent?.({ type: "node-started", index, operator, parent });
    announced = true;
  };
  const proposal = await takeTurn({ ...maker, run, index, bill, signal, announce }, run.schedule.view(index));
  if (proposal.written.kind !== "exhausted") announce(proposal);
  else if (maker.otherwise) return propose(run, index, maker.otherwise, signal);
  return {
    ...proposal,
    usage: total(bill.usage),
    trialSeconds: bill.trialSeconds,
    claimed: run.board.claims.get(index),
  };
}

function takeTurn(step: Step, view: View): Promise<Proposal> {
  const { run, index, bill, signal } = step;
  const { steps, searchUrl, localOnly, onEvent } = run;
  const { next, ...seen } = view;
  const brief = { ...run.harness.brief, ...run.timetable.allowance() };
  brief.searchSeconds = step.searchSeconds ?? brief.searchSeconds;
  const random = seededRandom(run.seed, index);
  const shared = { brief, journalFolder: journalFolder(run.folder), signal };

  async function write(operator: Operator, parent: SearchNode | undefined, guidance: Guidance) {
    const request = { ...guidance, ...shared, operator, parent, index, random };
    const started = performance.now();
    const written = await step.engineer.write({ ...request, nodes: view.nodes, underway: view.underway });
    if (step.engineer.ask) run.replySeconds?.push((performance.now() - started) / 1000);
    const others = guidance.others?.map((other) => other.index);
    const name = JSON.stringify([operator, parent?.index, others, guidance.variant]);
    if (written.kind !== "exhausted") bill.usage.set(name, written.usage);
    return written;
  }

  async function apply(operator: Operator, parent?: SearchNode, steering: Steering = {}): Promise<Proposal> {
    const { stage, notes, ...guidance } = steering;
    const origin = { operator, parent: parent?.index ?? null };
    step.announce(origin);
    const otherParents = guidance.others?.map((other) => other.index);
    return { ...origin, otherParents, stage, notes, written: await write(operator, parent, guidance) };
  }

  function asker(scope: string, usage: Bill["usage"]): Ask {
    return async <T>(question: Question<T>) => {
      const reply = await step.engineer.ask?.({ ...question, ...shared, scope });
      if (reply) usage.set(question.role, reply.usage);
      return reply?.answer;
    };
  }

  const turn: Turn = {
    ...seen,
    ...{ index, steps, brief, random, signal, searchUrl, localOnly, onEvent },
    ranked: rankNodes(view.nodes, brief.scoring.direction),
    replySeconds: run.replySeconds?.length ? mean(run.replySeconds) : undefined,
    draft: (steering) => apply("draft", undefined, steering),
    debug: (parent, steering) => apply("debug", parent, steering),
    improve: (parent, steering) => apply("improve", parent, steering),
    async revise(proposal, guidance) {
      if (proposal.written.kind !== "script") return proposal;
      const { plan, code } = proposal.written;
      const unrun = unrunNode({ index, parent: null, operator: "draft", plan, code, outcome: "no-submission" });
      const written = await write("improve", unrun, { memory: [], ...guidance });
      return written.kind === "script" ? { ...proposal, written: { ...written, plan } } : proposal;
    },
    async wait() {
      const later = await next();
      signal?.throwIfAborted();
      return later ? takeTurn(step, later) : END;
    },
    end: async () => END,
    ask: asker(nodeScope(index), bill.usage),
    tryOut: (code, mostSeconds = Infinity) => tryOut(step, code, mostSeconds),
    knowledge() {
      run.knowledgeBase ??= openKnowledge({ folder: run.knowledge });
      return run.knowledgeBase;
    },
    claim: (node) => void run.board.claims.set(index, node.index),
    async once(name, schema, work) {
      const result = await run.notebook.once(name, async () => {
        const usage: Bill["usage"] = new Map();
        return { value: await work(asker(runScope(name), usage)), usage: total(usage), payer: index };
      });
      if (result.payer === index) bill.usage.set(runScope(name), result.usage);
      return schema.parse(result.value);
    },
    report: run.notebook.report,
  };
  return step.policy(turn, run.strategySettings ?? {});
}

async function tryOut({ run, engineer, bill, signal }: Step, code: string, mostSeconds: number): Promise<Trial> {
  const seconds = Math.min(mostSeconds, run.timetable.scriptSeconds());
  if (seconds === 0) return { ok: false, outcome: "timeout", detail: "No time is left.", output: "" };
  const { input } = run.harness;
  const job = { code, trusted: engineer.trusted, mounts: { input }, outputs: [], outFolder: run.folder };
  const { outcome, output, ...ran } = await run.executor.run({ ...job, limits: { seconds }, signal });
  bill.trialSeconds = (bill.trialSeconds ?? 0) + ran.seconds;
  const cause = outcome === "exception" ? lastError(output) : outcome;
  return { ok: outcome === "finished", outcome, detail: outcome === "finished" ? "" : cause, output };
}

function total(usage: Bill["usage"]): Usage {
  return [...usage.values()].reduce(addUsage, NO_USAGE);
}
