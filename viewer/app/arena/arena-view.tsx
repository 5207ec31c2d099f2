import type { ArenaDocument } from "../../documents.ts";
import { Badge } from "../parts/badge.tsx";
import { Choice, Tabs } from "../parts/controls.tsx";
import { counted, dollars, duration, whole } from "../parts/format.ts";
import { Caveats, Facts, PageHead } from "../parts/page.tsx";
import { Empty } from "../parts/states.tsx";
import { useRoute } from "../shell/route.tsx";
import { AgreementFigures } from "./agreement.tsx";
import { ArenaAnswer } from "./answer.tsx";
import { CostFigure } from "./cost.tsx";
import { EloFigure } from "./elo.tsx";
import { MatchGrid } from "./match-grid.tsx";
import { type RatingTable, Standings } from "./standings.tsx";
import { TaskEvidence } from "./task-evidence.tsx";
import { WinMatrix } from "./win-matrix.tsx";

/** With more contestants than this, a figure needs the page's whole width. */
const MOST_SIDE_BY_SIDE = 12;

export function ArenaView({ arena }: { arena: ArenaDocument }) {
  const { report, matches, budget, state } = arena;
  const wanted = useRoute().setting("modality");
  const part = report.modalities.find(({ modality }) => modality === wanted);
  const table = part ?? report;
  const modalities = report.modalities.map(({ modality }) => modality);
  const finished = matches.filter(({ status }) => status === "finished").length;
  const costs = report.ratings.flatMap(({ usage }) => (usage ? [usage.costUsd] : []));
  const cost = costs.includes(null) ? 0 : costs.reduce((sum: number, each) => sum + (each ?? 0), 0);

  return (
    <>
      <PageHead kind="Arena" title={arena.name} badge={<Badge state={state} />}>
        <ArenaAnswer table={table} modality={part?.modality} finished={state === "finished"} />
      </PageHead>
      <Facts
        facts={{
          Contestants: arena.contestants.length,
          Tasks: whole(arena.tasks.length),
          Datasets: whole(new Set(arena.tasks.map(({ dataset }) => dataset)).size),
          Seeds: arena.seeds.length,
          "Matches finished": `${whole(finished)} of ${whole(matches.length)}`,
          "Budget for a match": [
            counted(budget.steps, "step"),
            budget.timeLimitSeconds && duration(budget.timeLimitSeconds),
            budget.executionLimitSeconds && `${duration(budget.executionLimitSeconds)} of scripts`,
          ]
            .filter(Boolean)
            .join(", "),
          Cost: cost > 0 && dollars(cost),
        }}
      />
      <Caveats notes={caveatsOf(arena, table)} problems={arena.problems} />
      <Tabs
        label="Arena"
        beside={modalities.length > 1 && <Choice label="Modality" name="modality" options={modalities} none="All" />}
        tabs={{
          Ratings: <Ratings table={table} />,
          Matches: <MatchGrid arena={arena} />,
          Agreement: (
            <>
              {part && <p className="muted">Agreement is measured over all modalities.</p>}
              <AgreementFigures agreement={arena.agreement} />
              <TaskEvidence arena={arena} />
            </>
          ),
        }}
      />
    </>
  );
}

function Ratings({ table }: { table: RatingTable }) {
  if (table.ratings.length === 0) {
    return <Empty title="No ratings yet">They appear once two contestants have finished the same task.</Empty>;
  }
  return (
    <>
      <div className={table.ratings.length > MOST_SIDE_BY_SIDE ? "stack" : "columns even"}>
        <EloFigure table={table} />
        <WinMatrix table={table} />
      </div>
      <Standings table={table} />
      <CostFigure table={table} />
    </>
  );
}

function caveatsOf({ state, report }: ArenaDocument, table: RatingTable) {
  return [
    state === "running" && "Matches are still being played, so these ratings will move.",
    ...report.warnings,
    ...table.warnings,
    table.ratings.length > 0 && table.intervalReason,
    table.ratings.length > 0 &&
      table.unrated.length > 0 &&
      `Not rated, for want of a battle: ${table.unrated.join(", ")}.`,
  ];
}
