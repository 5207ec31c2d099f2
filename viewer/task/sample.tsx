import type { Sample } from "../../api/view/documents.ts";
import { counted } from "../parts/format.ts";
import { Card } from "../parts/page.tsx";
import { type Column, Table } from "../parts/table.tsx";

type Role = Sample["columns"][number]["role"];

export function SampleRows({ sample }: { sample: Sample }) {
  const columns = sample.columns.map(({ name, role }, place): Column<string[]> & { role: Role } => ({
    role,
    title: role === "target" ? `${name} (target)` : name,
    kind: sample.rows.every((row) => Number.isFinite(Number(row[place]))) && role !== "id" ? "number" : undefined,
    cell: (row) => <Cell text={row[place] ?? ""} role={role} media={sample.media} />,
  }));
  // In a wide table, the target would otherwise be out of sight.
  const order = (role: Role) => (role === "id" ? 0 : role === "target" ? 1 : 2);
  return (
    <Card
      title="Sample"
      note={`The first ${counted(sample.rows.length, "row")} of train.csv, with the target moved forward.`}
    >
      <div className="sample">
        <Table label="Sample" columns={columns.toSorted((a, b) => order(a.role) - order(b.role))} rows={sample.rows} />
      </div>
    </Card>
  );
}

function Cell({ text, role, media }: { text: string; role: Role; media: Sample["media"] }) {
  const address = Object.hasOwn(media, text) ? media[text] : undefined;
  if (address && role === "image") return <img src={address} alt={text} title={text} />;
  // biome-ignore lint/a11y/useMediaCaption: a dataset's clips come with none.
  if (address && role === "audio") return <audio src={address} aria-label={text} controls preload="metadata" />;
  return role === "target" ? <mark>{text}</mark> : <span>{text}</span>;
}
