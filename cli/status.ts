import type { HeldoutEvent } from "../api/index.ts";
import type { Narration } from "./render/narration.ts";
import { counted, whole } from "./render/text.ts";

/** How far a command has come, what it has spent, and how long it has to go. */
export interface Status {
  update(event: HeldoutEvent, narration: Narration): void;
  text(): string;
}

type Count = NonNullable<Narration["expects"]> & { startedAt: number; advanced: number };

function clockTime(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

function roughly(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds / 5) * 5} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** The time left is estimated from the work done by this command alone, since resumed work took it no time. */
function progressOf({ noun, done, total, secondsLeft = Infinity, startedAt, advanced }: Count, now: number): string[] {
  const elapsed = now - startedAt;
  const byPace = advanced > 0 ? (elapsed / advanced) * (total - done) : Infinity;
  const left = Math.min(byPace, secondsLeft - elapsed);
  const clockDecides = left < byPace;
  return [
    clockDecides ? `${noun}: ${done}` : `${done} of ${total} ${noun}`,
    ...(left > 0 && left < Infinity ? [`about ${roughly(left)} left`] : []),
  ];
}

/** `now` is in seconds. */
export function openStatus(now: () => number): Status {
  const started = now();
  const spent = { calls: 0, tokens: 0, costUsd: 0 as number | null };
  let count: Count | undefined;

  return {
    update(event, { expects, advances }) {
      if (event.type === "model-reply" && !event.replayed) {
        const { calls, inputTokens, outputTokens, costUsd } = event.usage;
        spent.calls += calls;
        spent.tokens += inputTokens + outputTokens;
        spent.costUsd = spent.costUsd === null || costUsd === null ? null : spent.costUsd + costUsd;
      }
      if (expects) count = { ...expects, startedAt: now(), advanced: 0 };
      if (advances && count) count = { ...count, done: count.done + 1, advanced: count.advanced + 1 };
    },
    text: () =>
      [
        clockTime(now() - started),
        ...(count ? progressOf(count, now()) : []),
        ...(spent.calls > 0 ? [`${counted(spent.calls, "call")}, ${whole(spent.tokens)} tokens`] : []),
        ...(spent.costUsd ? [`$${spent.costUsd.toFixed(2)}`] : []),
      ].join(" · "),
  };
}
