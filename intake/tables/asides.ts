// A project keeps its logs, its settings and its README's pictures beside its examples. They read as tables, and are none.

import { isMediaKind } from "../media/kinds.ts";
import type { Skipped } from "../readers/reader.ts";
import type { Column, Relation, Table } from "../types.ts";
import { listed } from "../wording.ts";

const LEAST_EXAMPLES = 100;
const FEW_ROWS = 50;
const SENTENCE_WORDS = 6;
const REASON = "It is a few rows in a project, which have nothing to do with its examples.";

const isExample = ({ type, meanLength = 0, distinct }: Column) =>
  distinct >= LEAST_EXAMPLES && (isMediaKind(type) || (type === "text" && meanLength >= SENTENCE_WORDS));

/** The small tables that nothing joins to a table of pictures, sounds or texts, and that have no row for each of its values. */
export function findAsides(tables: Table[], relations: Relation[]): Map<Table, Skipped> {
  const examples = tables.filter(({ columns }) => columns.some(isExample));
  const counts = new Set(examples.flatMap(({ columns }) => columns.map(({ distinct }) => distinct)));
  const related = new Set(relations.flatMap(({ table, parentTable }) => [table, parentTable]));
  const asides = tables.filter(
    ({ name, rows, columns }) =>
      examples.length > 0 &&
      rows < FEW_ROWS &&
      !related.has(name) &&
      !(counts.has(rows) && columns.some(({ type }) => type === "text")),
  );
  return new Map(asides.map((table) => [table, { file: listed(table.sources, 2), reason: REASON }]));
}
