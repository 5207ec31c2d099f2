import type { CallKey, ChatReply, Usage } from "./types.ts";

/** `announce` comes before a client's first request. If its listener throws, nothing is sent. */
export type ModelEvent = { model: string } & (
  | { type: "announce"; host: string; servedAs: string; remote: boolean }
  | { type: "model-retry"; key: CallKey; retry: number; reason: string; waitSeconds: number }
  /** The endpoint refused part of a request, which later requests do without. */
  | { type: "model-adapted"; change: string; reason: string }
  /** `replayed` replies came from the journal and cost nothing this time. */
  | { type: "model-reply"; key: CallKey; finish: ChatReply["finish"]; usage: Usage; seconds: number; replayed: boolean }
);
