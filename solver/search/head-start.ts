import { builtinEngineer } from "../engineers/builtin/index.ts";
import { strategyFor } from "../strategies/index.ts";
import type { Strategy } from "../strategies/strategy.ts";
import type { ActiveSearch, Author } from "./turn.ts";

/** The head start's share of the steps, and of the time. */
const SHARE = 0.25;
const MOST_NODES = 8;

/** Gives the first nodes of a model's search to the built-in engineer, so that the model has only to add to its result. */
export function withHeadStart(run: ActiveSearch, index: number, model: Author): Author {
  const steps = Math.min(MOST_NODES, Math.round(run.steps * SHARE));
  const seconds = (run.timeLimitSeconds ?? Infinity) * SHARE - run.timetable.elapsedSeconds();
  if (!run.headStart || !model.engineer.ask || index >= steps || seconds <= 0) return model;

  const engineer = builtinEngineer("search");
  const policy: Strategy = async (turn) => {
    const proposal = await strategyFor({ engineer }).policy({ ...turn, steps }, {});
    return { ...proposal, author: engineer.id };
  };
  return { engineer, policy, searchSeconds: seconds === Infinity ? undefined : seconds, fallback: model };
}
