import { counted } from "../../runtime/figures.ts";
import type { Repair } from "../../task/finding.ts";
import { splitColumns } from "../../task/schema.ts";
import { timeKeyFromText } from "../../task/split/time-key.ts";
import type { GateContext, GateResult } from "../gate.ts";
import { asCodeList } from "../wording.ts";
import * as findings from "./findings.ts";
import { asNumber, type SplitColumn } from "./rows.ts";

/** Checks that a split by group shares no group, and that a split by time has every test row after the training rows. */
export async function checkDeclaredSplit(context: GateContext, columns: SplitColumn[]): Promise<Partial<GateResult>> {
  const { split } = context.task.spec;
  if (split?.kind !== "group" && split?.kind !== "time") return {};
  const names = splitColumns(split);
  const keys = names.flatMap((name) => columns.filter((column) => column.name === name));
  if (keys.length === 0 || keys.length < names.length) return {};
  return (split.kind === "group" ? sharedGroups : overlappingTimes)(context, keys, { kind: "split", split });
}

async function sharedGroups(
  { database }: GateContext,
  keys: SplitColumn[],
  repair: Repair,
): Promise<Partial<GateResult>> {
  // `7` and `7.0` are one group, and so are `Ann` and `ann `. Long codes lose digits as doubles, so they stay text.
  const parts = keys.map(({ alias }) => {
    const number = `if(abs(${asNumber(alias)}) < 1e15 AND NOT regexp_matches(${alias}, '[eE]'), ${asNumber(alias)}, NULL)`;
    return `coalesce(${number}::VARCHAR, lower(trim(${alias})))`;
  });
  const [found] = await database.rows(`
    SELECT count(*) FILTER (shared) AS groups, sum(tests) FILTER (shared) / sum(tests) AS share,
      min(spelling) FILTER (shared) AS example, count(*) FILTER (tests > 0) AS tested
    FROM (SELECT count(*) FILTER (test) AS tests, tests > 0 AND tests < count(*) AS shared,
            min(concat_ws(', ', ${keys.map(({ alias }) => alias)})) AS spelling
          FROM split_rows WHERE coalesce(${keys.map(({ alias }) => alias)}) IS NOT NULL GROUP BY ${parts})`);
  const columns = keys.map(({ name }) => name);
  if (Number(found?.groups) === 0) {
    return {
      evidence: [
        `The test rows have ${counted(Number(found?.tested), "group")} of ${asCodeList(columns)}, none seen in training.`,
      ],
    };
  }
  const facts = {
    columns,
    groups: Number(found?.groups),
    example: String(found?.example ?? ""),
    share: Number(found?.share),
  };
  return { defects: [findings.groupsOverlap({ ...facts, repair })] };
}

async function overlappingTimes(
  { database }: GateContext,
  keys: SplitColumn[],
  repair: Repair,
): Promise<Partial<GateResult>> {
  const columns = keys.map(({ name }) => name);
  const parts: string[] = [];
  for (const { alias, name } of keys) {
    const time = await timeKeyFromText(database, "split_rows", alias);
    if ("problem" in time) return { defects: [findings.timeUnreadable({ column: name, problem: time.problem })] };
    parts.push(time.sql);
  }
  const [found] = await database.rows(`
    WITH timed AS MATERIALIZED (
      SELECT test, struct_pack(${parts.map((part, at) => `part${at} := ${part}`)}) AS time,
        concat_ws(' ', ${keys.map(({ alias }) => alias)}) AS spelling
      FROM split_rows WHERE ${keys.map(({ alias }) => `${alias} IS NOT NULL`).join(" AND ")}),
    edge AS (SELECT max(time) FILTER (NOT test) AS lastTrain, min(time) FILTER (test) AS firstTest FROM timed)
    SELECT count(*) FILTER (test AND time < lastTrain) AS early, count(*) FILTER (NOT test AND time > firstTest) AS late,
      avg((time = lastTrain)::INTEGER) FILTER (test) AS tied,
      arg_max(spelling, time) FILTER (NOT test) AS trainEnd, arg_min(spelling, time) FILTER (test) AS testStart
    FROM timed, edge`);
  const periods = { columns, trainEnd: String(found?.trainEnd ?? ""), testStart: String(found?.testStart ?? "") };
  const [earlyTestRows, lateTrainRows, share] = [Number(found?.early), Number(found?.late), Number(found?.tied)];
  if (earlyTestRows > 0)
    return { defects: [findings.timesOverlap({ ...periods, earlyTestRows, lateTrainRows, repair })] };
  if (!(share > 0)) return { evidence: [`By ${asCodeList(columns)}, ${findings.periods(periods)}.`] };
  // Cutting at a row rather than at a time shares one time point, which is harmless unless most of the test set is in it.
  if (share > 0.5) return { defects: [findings.testSetAtSharedTime({ ...periods, share, repair })] };
  return { warnings: [findings.timeBoundaryShared({ ...periods, share })] };
}
