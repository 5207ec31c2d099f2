import type { FactoryDocument } from "../../documents.ts";
import { Badge } from "../parts/badge.tsx";
import { counted, whole } from "../parts/format.ts";
import { Caveats, PageHead } from "../parts/page.tsx";
import { FunnelFigure, ReasonsFigure, VarietyFigure } from "./funnel.tsx";
import { TaskList } from "./task-list.tsx";

export function FactoryView({ factory }: { factory: FactoryDocument }) {
  const { funnel, tasks, unreadRecords } = factory;
  const unread = `${counted(unreadRecords, "record")} still to be read, so these counts and the filters are incomplete.`;
  return (
    <>
      <PageHead kind="Factory" title={factory.name} badge={factory.running && <Badge state="running" />}>
        <strong>
          {whole(funnel.verified)} of {counted(funnel.proposed, "proposal")}
        </strong>{" "}
        from {counted(funnel.datasets, "dataset")} passed the gates{unreadRecords > 0 && ", of those read so far"}.{" "}
        {funnel.rejected > 0 && `The gates rejected ${whole(funnel.rejected)}. `}
        {funnel.repaired > 0 && `Repairs were tried on ${whole(funnel.repaired)}. `}
        {funnel.pending > 0 && `No verdict yet on ${whole(funnel.pending)}.`}
      </PageHead>
      <Caveats notes={[unreadRecords > 0 && unread]} problems={factory.problems} />
      <div className="columns narrow">
        <FunnelFigure funnel={funnel} />
        {funnel.verified > 0 && <VarietyFigure tasks={tasks} />}
        {Object.keys(funnel.reasons).length > 0 && <ReasonsFigure reasons={funnel.reasons} />}
      </div>
      <TaskList tasks={tasks} />
    </>
  );
}
