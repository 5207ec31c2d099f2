import { availableParallelism } from "node:os";
import { sha256 } from "../runtime/files.ts";
import type { ModelChoice, ModelOptions } from "../runtime/model/choice.ts";
import { isLlm, nameOf } from "../runtime/model/choice.ts";
import { searchAddress } from "../runtime/model/search-service.ts";
import { readNotes } from "../solver/strategies/knowledge/notes.ts";
import type { ExecutionOptions, SearchBudget } from "./options.ts";

const DEFAULT_STEPS = 20;
/** When seconds are limited and steps are not, the seconds alone end the search. */
const STEPS_UNDER_TIME_LIMIT = 500;
const MOST_DEFAULT_WORKERS = 8;

/** What `solve` and `compare` have in common. */
export interface SearchRequest extends Omit<SearchBudget, "strategy">, ExecutionOptions, ModelOptions {
  /** By name, such as `{ candidates: 6 }`. docs/strategies.md lists each strategy's. */
  strategySettings?: Record<string, string | number | boolean | undefined>;
  /** A folder of your own notes, added to the knowledge base. */
  knowledge?: string;
  /** A SearXNG server, for `mle-star`'s web search. */
  searchUrl?: string;
}

/** The solver's options for a request, with the defaults filled in, and how many scripts may run at once. */
export function planSearch(request: SearchRequest, model: ModelChoice) {
  const { timeLimitSeconds, executionLimitSeconds, scriptSeconds, folds, ensemble } = request;
  const { knowledge, searchUrl, localOnly, signal, onEvent } = request;
  if (searchUrl !== undefined) searchAddress(searchUrl, localOnly);
  const limited = timeLimitSeconds !== undefined || executionLimitSeconds !== undefined;
  const steps = request.steps ?? (limited ? STEPS_UNDER_TIME_LIMIT : DEFAULT_STEPS);

  const cores = availableParallelism();
  const racing = timeLimitSeconds !== undefined && ["builtin", "builtin/search"].includes(nameOf(model));
  const workers = request.workers ?? (racing ? Math.min(cores, MOST_DEFAULT_WORKERS) : 1);
  return {
    search: {
      ...{ steps, workers, timeLimitSeconds, executionLimitSeconds, scriptSeconds, folds, ensemble },
      ...{ knowledge, searchUrl, localOnly, signal, onEvent },
    },
    // Waiting for a model needs no core, but scripts that share one would run into their time limits.
    scriptWorkers: isLlm(model) ? Math.min(workers, cores) : workers,
  };
}

/** Tells one state of the user's notes from another, and refuses a folder that cannot be read. */
export async function knowledgeVersion({ knowledge }: SearchRequest): Promise<string | undefined> {
  return knowledge === undefined ? undefined : sha256(JSON.stringify(await readNotes(knowledge)));
}
