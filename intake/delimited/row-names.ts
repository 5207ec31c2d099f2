import { filledCells, shapeOf } from "../cells.ts";
import { isIdName } from "../names.ts";
import type { Line } from "./dialect.ts";
import { judgeHeader } from "./header.ts";

/**
 * R's `write.table` starts each row with its name, for which the header has no cell. This gives such a header a blank
 * first cell, as `write.csv` does. A header that may only lack its last name is left as it is, and so is refused.
 */
export function withRowNames(lines: Line[], delimiter: string, text: string): Line[] {
  const [header, ...rows] = lines.filter(({ cells }) => filledCells(cells).length > 0 && !cells[0]?.startsWith("#"));
  if (header === undefined || rows.length < 2 || rows[0]?.number !== header.number + 1) return lines;
  const body = rows.map(({ cells }) => cells);
  const width = header.cells.length + 1;
  if (body.some((cells) => cells.length !== width) || body.every((cells) => !cells.at(-1)?.trim())) return lines;

  const names = body.map(([name = ""]) => name);
  const areNames = new Set(names).size === names.length && names.every((name) => /^\d+$|\p{L}/u.test(name));
  const isCounted = names.every((name, at) => Number(name) === Number(names[0]) + at);
  const [firstName = ""] = header.cells;
  const isQuoted = text.includes(`"${firstName}"`) && text.includes(`"${names[0]}"${delimiter}`);
  const isLikeR = isQuoted || (width > 2 && !isIdName(firstName) && (isCounted || /\s/.test(delimiter)));
  const isHeader =
    filledCells(header.cells).length === width - 1 &&
    /yes|^likely/.test(
      judgeHeader(
        header.cells,
        body.map((cells) => cells.slice(1)),
      ),
    ) &&
    (shapeOf(names[0]) === "number" || judgeHeader(body[0] ?? [], body.slice(1)) !== "yes");
  if (!areNames || !isLikeR || !isHeader) return lines;
  return lines.map((line) => (line === header ? { ...line, cells: ["", ...line.cells] } : line));
}
