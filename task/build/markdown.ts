function fenceFor(content: string, shortest: number): string {
  const longest = (content.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(shortest, longest + 1));
}

function oneLine(value: string): string {
  return value.replace(/\s*[\r\n]\s*/g, " ");
}

/** A name or a value from the data. Neither Markdown nor HTML is read inside a code span. */
export function code(value: string): string {
  const fence = fenceFor(value, 1);
  const padding = value.includes("`") ? " " : "";
  return fence + padding + oneLine(value) + padding + fence;
}

/** A line of plain text, in which only code spans keep their meaning. */
export function plain(value: string): string {
  return oneLine(value.trim()).replace(
    /(`[^`]+`)(?!`)|[\\`*<>[\]]|\b_|_\b|&(?=#?\w+;)/g,
    (mark, span) => span ?? `\\${mark}`,
  );
}

export function codeBlock(content: string): string {
  const fence = fenceFor(content, 3);
  return `${fence}\n${content}${fence}`;
}

export function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [header, header.map(() => "---"), ...rows].map(line).join("\n");
}
