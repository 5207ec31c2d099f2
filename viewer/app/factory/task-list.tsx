import type { TaskRow } from "../../documents.ts";
import { Badge } from "../parts/badge.tsx";
import { Choice, matchesQuery, SearchBox } from "../parts/controls.tsx";
import { counted, NONE, whole } from "../parts/format.ts";
import { LongTable } from "../parts/long-table.tsx";
import { Card } from "../parts/page.tsx";
import { Empty } from "../parts/states.tsx";
import type { Column } from "../parts/table.tsx";
import { linkTo, useRoute } from "../shell/route.tsx";

const FILTERS = [
  { field: "modality", label: "Modality" },
  { field: "metric", label: "Metric" },
  { field: "verdict", label: "Verdict" },
] as const;

const COLUMNS: Column<TaskRow>[] = [
  {
    title: "Task",
    cell: ({ id, name, title }) => (
      <a href={linkTo("task", id)} title={title ?? name}>
        {name}
      </a>
    ),
  },
  { title: "Verdict", width: 110, cell: ({ verdict }) => <Badge state={verdict} /> },
  { title: "Findings", width: 200, cell: (task) => <span className="muted">{findingsOf(task)}</span> },
  { title: "Dataset", width: 170, cell: ({ dataset }) => dataset },
  { title: "Modality", width: 110, cell: ({ modality }) => modality ?? NONE },
  { title: "Metric", width: 150, cell: ({ metric }) => metric ?? NONE },
  { title: "Train rows", width: 100, kind: "number", cell: ({ rows }) => whole(rows?.train) },
  { title: "Test rows", width: 100, kind: "number", cell: ({ rows }) => whole(rows?.test) },
];

export function TaskList({ tasks }: { tasks: TaskRow[] }) {
  const { setting, linkWith } = useRoute();
  const query = setting("q");
  const wanted = FILTERS.map(({ field }) => ({ field, value: setting(field) })).filter(({ value }) => value);
  const shown = tasks.filter(
    (task) =>
      wanted.every(({ field, value }) => task[field] === value) &&
      matchesQuery(query, [task.name, task.title, task.dataset, task.modality, task.metric, task.verdict, task.reason]),
  );

  return (
    <Card title="Tasks">
      <search className="filters">
        <SearchBox label="Search tasks" />
        {FILTERS.map(({ field, label }) => {
          const options = [...new Set(tasks.flatMap((task) => task[field] ?? []))].sort();
          return <Choice key={field} label={label} name={field} options={options} none="All" />;
        })}
        <output>
          {whole(shown.length)} of {whole(tasks.length)}
        </output>
      </search>
      {shown.length > 0 ? (
        <LongTable label="Tasks" columns={COLUMNS} rows={shown} />
      ) : tasks.length > 0 ? (
        <Empty title="No task matches">
          <a href={linkWith({ q: null, modality: null, metric: null, verdict: null })}>Clear the search and filters</a>
        </Empty>
      ) : (
        <Empty title="No proposals yet" />
      )}
    </Card>
  );
}

function findingsOf({ reason, repairs, warnings }: TaskRow): string {
  return [reason, repairs && counted(repairs, "repair"), warnings && counted(warnings, "warning")]
    .filter(Boolean)
    .join(", ");
}
