import { useMemo } from "react";
import type { ArenaDocument, ArenaMatch } from "../../documents.ts";
import { Legend } from "../charts/legend.tsx";
import { BALANCE, shade } from "../charts/palette.ts";
import { Choice, matchesQuery, SearchBox } from "../parts/controls.tsx";
import { counted, decimal, score, words } from "../parts/format.ts";
import { LongTable } from "../parts/long-table.tsx";
import { Card, Caveats } from "../parts/page.tsx";
import { Empty } from "../parts/states.tsx";
import type { Column } from "../parts/table.tsx";
import { linkTo, useRoute } from "../shell/route.tsx";

const MOST_REASONS = 4;

type Task = ArenaDocument["tasks"][number];

/** The matches on one task with one seed, every two of which make a battle. */
interface Round {
  task: Task;
  seed: number;
  /** By the contestant's index in the arena. */
  matches: Map<number, ArenaMatch>;
}

export function MatchGrid({ arena }: { arena: ArenaDocument }) {
  const { setting } = useRoute();
  const rounds = useMemo(() => roundsOf(arena), [arena]);
  const names = arena.contestants.map(({ name }) => name);
  const bestFirst = [...new Set([...arena.report.ratings.map(({ contestant }) => contestant), ...names])];
  const pair = [...new Set([setting("a"), setting("b")])].filter((name) => names.includes(name));
  const shown = pair.length === 2 ? pair : [...new Set([...pair, ...bestFirst])];
  const indexes = shown.map((name) => names.indexOf(name));
  const [query, modality] = [setting("q"), setting("modality")];
  const rows = rounds.filter(
    ({ task }) => (!modality || task.modality === modality) && matchesQuery(query, [task.name, task.dataset]),
  );

  const columns: (Column<Round> | false)[] = [
    { title: "Task", width: 220, cell: ({ task }) => <TaskName task={task} /> },
    arena.seeds.length > 1 && { title: "Seed", width: 56, kind: "number", cell: ({ seed }) => seed },
    { title: "Better", width: 70, cell: ({ task }) => <span className="muted">{task.direction}</span> },
    ...indexes.map(
      (index): Column<Round> => ({
        title: names[index] ?? "",
        width: 124,
        kind: "heat",
        cell: (round) => <MatchCell round={round} index={index} among={indexes} />,
      }),
    ),
  ];
  return (
    <Card
      title="Test scores"
      note="Each cell leads to its search, and arrow keys move between them. No valid submission is a loss; a match with no colour is in no battle."
    >
      <search className="filters">
        <SearchBox label="Search tasks" />
        <Choice label="Compare" name="a" options={bestFirst} none="everyone" />
        <Choice label="with" name="b" options={bestFirst} none="everyone" />
        {pair.length === 2 && <output>{tally(rows, pair[0], indexes)}</output>}
      </search>
      <Caveats notes={whyLeftOut(arena)} />
      <Legend entries={[{ steps: BALANCE, from: "Loses to the rest of its row", to: "beats them all" }]} />
      {rows.length > 0 ? (
        <LongTable label="Matches" columns={columns} rows={rows} />
      ) : (
        <Empty title="No task matches" />
      )}
    </Card>
  );
}

export function TaskName({ task }: { task: Pick<Task, "id" | "name"> }) {
  return task.id ? <a href={linkTo("task", task.id)}>{task.name}</a> : task.name;
}

function MatchCell({ round, index, among }: { round: Round; index: number; among: number[] }) {
  const match = round.matches.get(index);
  if (!match) return null;
  const results = among.flatMap((other) => (other === index ? [] : (battle(round, index, other) ?? [])));
  const share = results.reduce((sum, result) => sum + result, 0) / results.length;
  const finished = match.status === "finished";
  const Cell = match.search ? "a" : "span";
  return (
    <Cell
      href={match.search ? linkTo("search", match.search) : undefined}
      className={finished ? undefined : "muted"}
      style={results.length > 0 ? { background: shade(BALANCE, share) } : undefined}
      title={match.reward === null ? undefined : `Reward ${decimal(match.reward)}`}
    >
      {!finished ? words(match.status) : match.score === null ? "no submission" : score(match.score)}
    </Cell>
  );
}

/** The commonest reasons why matches were left out. Those that are merely unplayed are not listed. */
function whyLeftOut({ report }: ArenaDocument): string[] {
  const tried = report.leftOut.filter(({ reason }) => reason !== "not-run");
  return [...Map.groupBy(tried, ({ reason, detail }) => `(${words(reason)}). ${detail}`)]
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, MOST_REASONS)
    .map(([why, { length }]) => `${counted(length, "match", "matches")} left out ${why}`);
}

function roundsOf({ matches, tasks }: ArenaDocument): Round[] {
  const byTask = Map.groupBy(matches, ({ task }) => task);
  return tasks.flatMap((task, index) =>
    [...Map.groupBy(byTask.get(index) ?? [], ({ seed }) => seed)].map(([seed, played]) => ({
      task,
      seed,
      matches: new Map(played.map((match) => [match.contestant, match])),
    })),
  );
}

/** 1 if the first wins, a half for a tie, and undefined unless both finished. */
function battle({ task, matches }: Round, first: number, second: number): number | undefined {
  const [a, b] = [matches.get(first), matches.get(second)];
  if (a?.status !== "finished" || b?.status !== "finished") return undefined;
  const merit = ({ score }: ArenaMatch) => (score === null ? -Infinity : task.direction === "higher" ? score : -score);
  return merit(a) === merit(b) ? 0.5 : Number(merit(a) > merit(b));
}

function tally(rounds: Round[], name: string | undefined, [first = 0, second = 0]: number[]): string {
  const count = (result: number) => rounds.filter((round) => battle(round, first, second) === result).length;
  return `${name}: ${counted(count(1), "win")}, ${counted(count(0.5), "tie")}, ${counted(count(0), "loss", "losses")}`;
}
