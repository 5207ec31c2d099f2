import type { TaskDocument } from "../../documents.ts";
import { Badge } from "../parts/badge.tsx";
import { Tabs } from "../parts/controls.tsx";
import { metricLabel, NONE, score, whole } from "../parts/format.ts";
import { LongTable } from "../parts/long-table.tsx";
import { Card, Caveats, Facts, PageHead } from "../parts/page.tsx";
import { LeftOut } from "../parts/states.tsx";
import type { Column } from "../parts/table.tsx";
import { Markdown } from "../parts/text.tsx";
import { linkTo } from "../shell/route.tsx";
import { TaskAnswer } from "./answer.tsx";
import { Gates } from "./gates.tsx";
import { LadderFigure } from "./ladder.tsx";
import { Origin, Repairs } from "./origin.tsx";
import { SampleRows } from "./sample.tsx";

const SEARCH_COLUMNS: Column<TaskDocument["searches"][number]>[] = [
  { title: "Search", cell: ({ id, name }) => <a href={linkTo("search", id)}>{name}</a> },
  { title: "Arena", cell: ({ arena }) => (arena ? <a href={linkTo("arena", arena.id)}>{arena.name}</a> : NONE) },
  { title: "Test score", width: 110, kind: "number", cell: (search) => score(search.score) },
];

export function TaskView({ task }: { task: TaskDocument }) {
  const { rows, split, description, sample, searches, withheld } = task;
  const splitKey = [split?.column ?? []].flat().join(", ");
  return (
    <>
      <PageHead
        kind="Task"
        title={task.title ?? task.name}
        within={[["factory", task.factory]]}
        badge={<Badge state={task.verdict} />}
      >
        <TaskAnswer task={task} />
      </PageHead>
      <Facts
        facts={{
          Dataset: task.dataset,
          Modality: task.modality,
          Target: task.targets.join(", "),
          Metric: task.metric && metricLabel(task),
          Split: split && (splitKey ? `${split.kind}, by ${splitKey}` : split.kind),
          "Train rows": rows && whole(rows.train),
          "Test rows": rows && whole(rows.test),
        }}
      />
      <Caveats problems={task.problems} />
      <Tabs
        label="Task"
        tabs={{
          Evidence: (
            <div className="columns">
              <div className="stack">
                {task.ladder.length > 0 && <LadderFigure task={task} />}
                {task.repairs.length > 0 && <Repairs repairs={task.repairs} />}
                <Origin task={task} />
              </div>
              <Gates task={task} />
            </div>
          ),
          Description: withheld.includes("description") ? (
            <LeftOut what="The description and its example values are" />
          ) : (
            description && (
              <Card title="What contestants are told">
                <Markdown text={description} />
              </Card>
            )
          ),
          Data: withheld.includes("sample") ? (
            <LeftOut what="Sample rows, images and audio are" />
          ) : (
            sample && <SampleRows sample={sample} />
          ),
          Searches: searches.length > 0 && (
            <Card title="Searches on this task" note={metricLabel(task)}>
              <LongTable label="Searches" columns={SEARCH_COLUMNS} rows={searches} />
            </Card>
          ),
        }}
      />
    </>
  );
}
