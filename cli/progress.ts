import type { HeldoutEvent } from "../api/index.ts";
import { narrate } from "./render/events.ts";
import { printable } from "./render/text.ts";
import { openStatus } from "./status.ts";

const REFRESH_MS = 250;
const PIPED_STATUS_MS = 30_000;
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
  const status = openStatus(() => performance.now() / 1000);

  function draw(): void {
    const lines = [...active].slice(0, MAX_ACTIVE_SHOWN).map(([subject, doing]) => `  ${subject}: ${doing}`);
    if (lines.length === 0) live?.clear();
    else if (live) live(printable([...lines, status.text()].join("\n")));
    else stream.write(`[${status.text()}]\n`);
  }
  const timer = setInterval(draw, live ? REFRESH_MS : PIPED_STATUS_MS).unref();

  return {
    onEvent(event) {
      const narration = narrate(event);
      status.update(event, narration);
      const { line, subject, doing } = narration;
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
