import type { WSEvents } from "hono/ws";
import { z } from "zod";
import type { Environment } from "./environment.ts";
import {
  actionSchema,
  asRequestError,
  checked,
  episodeOver,
  parseJson,
  RequestError,
  resetSchema,
  type State,
} from "./protocol.ts";

/** A client should wait for each reply, so one with more unanswered messages than this is disconnected. */
const MOST_WAITING = 16;
const POLICY_VIOLATION = 1008;
const NO_EPISODE = { episode_id: null, step_count: 0 };

const messageSchema = z.object({ type: z.string(), data: z.unknown().optional() });

/** OpenEnv's WebSocket session: one episode at a time, which ends with the connection, and replies in order. */
export function openSession(environment: Environment): WSEvents {
  const connection = new AbortController();
  const { signal } = connection;
  // The id of the open episode, or else the state in which the last one ended.
  let episode: string | undefined;
  let last: State | undefined;
  let queue = Promise.resolve();
  let waiting = 0;

  function current(): string {
    if (episode !== undefined) return episode;
    throw last
      ? episodeOver(last)
      : new RequestError("unknown-episode", "This session has no episode. Reset to start one.");
  }

  function leave(): void {
    if (episode !== undefined) environment.close(episode);
  }

  function onEnd(state: State): void {
    [episode, last] = [undefined, state];
  }

  /** Gives no reply to `close`. */
  async function answer(text: string): Promise<object | undefined> {
    const { type, data = {} } = checked(messageSchema, parseJson(text));
    switch (type) {
      case "reset": {
        const request = checked(resetSchema, data);
        leave();
        const result = await environment.reset(request, signal, onEnd);
        episode = result.observation.episode_id;
        return { type: "observation", data: result };
      }
      case "step":
        return { type: "observation", data: await environment.step(current(), checked(actionSchema, data), signal) };
      case "state":
        return { type: "state", data: episode === undefined ? (last ?? NO_EPISODE) : environment.state(episode) };
      case "close":
        return undefined;
      default:
        throw new RequestError("unknown-route", "A message's type is reset, step, state or close.");
    }
  }

  return {
    onMessage({ data }, socket) {
      if (waiting === MOST_WAITING) return socket.close(POLICY_VIOLATION, "Too many messages are waiting.");
      waiting++;
      queue = queue.then(async () => {
        const text = typeof data === "string" ? data : new TextDecoder().decode(data as ArrayBuffer);
        const reply = signal.aborted ? undefined : await answer(text).catch(errorReply);
        waiting--;
        if (reply) socket.send(JSON.stringify(reply));
        else socket.close();
      });
    },
    onClose() {
      connection.abort();
      queue = queue.then(leave);
    },
  };
}

function errorReply(error: unknown): object {
  const { message, socketCode, code } = asRequestError(error);
  return { type: "error", data: { message, code: socketCode, problem: code } };
}
