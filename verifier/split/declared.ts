import { counted } from "../../runtime/figures.ts";
import { splitColumns } from "../../task/schema.ts";
import { timeKeyFromText } from "../../task/split/time-key.ts";
import type { GateContext, GateResult } from "../gate.ts";
import { listed, percent, quoted } from "../wording.ts";
import { asNumber, type SplitColumn } from "./rows.ts";

/** Holds a split by group or by time to its word. */
export async function checkDeclaredSplit(context: GateContext, columns: SplitColumn[]): Promise<Partial<GateResult>> {
  const { split } = context.task.spec;
  if (split?.kind !== "group" && split?.kind !== "time") return {};
  const names = splitColumns(split);
  const keys = names.flatMap((name) => columns.filter((column) => column.name === name));
  if (keys.length === 0 || keys.length < names.length) return {};
  const found = await (split.kind === "group" ? sharedGroups : overlappingTimes)(context, keys);
  return { ...found, defects: found.defects?.map((defect) => ({ ...defect, repair: { kind: "split", split } })) };
}

async function sharedGroups({ database }: GateContext, keys: SplitColumn[]): Promise<Partial<GateResult>> {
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
  const key = listed(keys.map(({ name }) => name));
  if (Number(found?.groups) === 0) {
    return {
      evidence: [`The test rows have ${counted(Number(found?.tested), "group")} of ${key}, none seen in training.`],
    };
  }
  const message =
    `The split is by ${key}, but ${counted(Number(found?.groups), "group")}, such as ${quoted(found?.example)}, ` +
    `can be found on both sides, with ${percent(Number(found?.share))} of the test rows.`;
  return { defects: [{ code: "groups-overlap", message, fix: "Move every row of a group to one side of the split." }] };
}

async function overlappingTimes({ database }: GateContext, keys: SplitColumn[]): Promise<Partial<GateResult>> {
  const key = listed(keys.map(({ name }) => name));
  const parts: string[] = [];
  for (const { alias, name } of keys) {
    const time = await timeKeyFromText(database, "split_rows", alias);
    if ("problem" in time) {
      const message = `The order of the split could not be checked in ${quoted(name)}: ${time.problem}.`;
      const fix = "Write the times as numbers or as ISO dates (2024-01-31).";
      return { warnings: [{ code: "time-unreadable", message, fix }], notChecked: [message] };
    }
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
  const span = `training runs to ${quoted(found?.trainEnd)} and the test rows start at ${quoted(found?.testStart)}`;
  const fix = "Cut at one time, and put every later row in the test set.";
  if (Number(found?.early) > 0) {
    const message =
      `The split is by ${key}, but ${span}: ${counted(Number(found?.late), "training row")} come after the first ` +
      `test row, and ${counted(Number(found?.early), "test row")} before the last training row.`;
    return { defects: [{ code: "times-overlap", message, fix }] };
  }
  if (!(Number(found?.tied) > 0)) return { evidence: [`By ${key}, ${span}.`] };
  // Cutting at a row rather than at a time shares one time point, which is harmless unless most of the test set is in it.
  const message = `By ${key}, ${span}, so ${percent(Number(found?.tied))} of the test rows share their time with training rows.`;
  if (Number(found?.tied) > 0.5) return { defects: [{ code: "times-overlap", message, fix }] };
  return { warnings: [{ code: "time-boundary-shared", message, fix }] };
}
