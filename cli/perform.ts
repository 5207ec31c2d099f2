import type { CommonOptions } from "../api/options.ts";

export const EXIT = { done: 0, fault: 1, input: 2, rejected: 3, budget: 4, interrupted: 130 } as const;

/** Does a command's work under the progress display, then prints its result as text or JSON. */
export type Perform = <Result>(command: {
  work: (common: CommonOptions) => Promise<Result>;
  /** Picks the function that turns the result into text. The renderers load only then, which keeps --help quick. */
  render: (text: typeof import("./render/index.ts")) => (result: Result) => string;
  exit?: (result: Result) => number;
}) => Promise<void>;
