/** Columns of text, with numbers to the right. A column with nothing in it is left out. */
export function table(header: string[], rows: string[][]): string {
  const columns = header
    .map((title, index) => [title, ...rows.map((row) => (row[index] ?? "").replace(/\s+/g, " "))])
    .filter(([, ...cells]) => cells.some(Boolean))
    .map((cells) => {
      const width = Math.max(...cells.map((cell) => cell.length));
      const numeric = cells.slice(1).every((cell) => /^[-$\d.,%]*$/.test(cell));
      return cells.map((cell) => (numeric ? cell.padStart(width) : cell.padEnd(width)));
    });
  return [header, ...rows]
    .map((_, line) =>
      columns
        .map((cells) => cells[line])
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
