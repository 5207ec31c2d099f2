import type { HeldoutEvent, Usage } from "../api/index.ts";
import { narrate } from "./render/events.ts";
import { counted, printable, whole } from "./render/text.ts";

const REFRESH_MS = 250;
const MAX_ACTIVE_SHOWN = 6;

export interface Progress {
  onEvent(event: HeldoutEvent): void;
  close(): void;
}

/** On a terminal, finished work scrolls above a live view of what is under way. When piped, it is plain lines. */
export async function openProgress(stream: NodeJS.WriteStream): Promise<Progress> {
  const live =
    stream.isTTY && process.env.TERM !== "dumb" ? (await import("log-update")).createLogUpdate(stream) : undefined;
  const active = new Map<string, string>();
  const started = Date.now();
  const spent: Pick<Usage, "calls" | "costUsd"> & { tokens: number } = { calls: 0, tokens: 0, costUsd: 0 };
  let count: { noun: string; done: number; total: number } | undefined;

  function draw(): void {
    const seconds = Math.floor((Date.now() - started) / 1000);
    const status = [`${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`];
    if (count) status.push(`${count.done} of ${count.total} ${count.noun}`);
    if (spent.calls > 0) status.push(`${counted(spent.calls, "call")}, ${whole(spent.tokens)} tokens`);
    if (spent.costUsd) status.push(`$${spent.costUsd.toFixed(2)}`);
    const lines = [...active].slice(0, MAX_ACTIVE_SHOWN).map(([subject, doing]) => `  ${subject}: ${doing}`);
    live?.(printable([...lines, status.join(" · ")].join("\n")));
  }
  const timer = live && setInterval(draw, REFRESH_MS).unref();

  return {
    onEvent(event) {
      if (event.type === "model-reply" && !event.replayed) {
        const { calls, inputTokens, outputTokens, costUsd } = event.usage;
        Object.assign(spent, { calls: spent.calls + calls, tokens: spent.tokens + inputTokens + outputTokens });
        spent.costUsd = spent.costUsd === null || costUsd === null ? null : spent.costUsd + costUsd;
      }
      const { line, subject, doing, expects, advances } = narrate(event);
      if (expects) count = { ...expects };
      if (advances && count) count.done++;
      if (subject !== undefined && doing) active.set(subject, doing);
      else if (subject !== undefined) active.delete(subject);
      if (!line) return;
      live?.clear();
      stream.write(`${printable(line)}\n`);
    },
    close() {
      clearInterval(timer);
      live?.clear();
      live?.done();
    },
  };
}
