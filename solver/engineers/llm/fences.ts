export interface Block {
  /** The language after the opening fence, in lower case. Empty if there is none. */
  tag: string;
  text: string;
  /** True if the reply ends inside the block. */
  unclosed: boolean;
}

/** An opening fence, perhaps at the end of a sentence: the sentence, the fence and its tag. */
const OPENING = /^([^`~]*(?:`[^`]+`[^`~]*)*)(`{3,}|~{3,})[ \t]*([\w+-]*)[^`]*$/;

interface OpenBlock {
  fence: string;
  tag: string;
  indent: string;
  lines: string[];
}

/** Splits Markdown into its prose and its fenced blocks. A block that is never closed runs to the next, or to the end. */
export function splitFences(lines: readonly string[]): { prose: string; blocks: Block[] } {
  const prose: string[] = [];
  const blocks: OpenBlock[] = [];
  let open: OpenBlock | undefined;
  for (const line of lines) {
    const [, before = "", fence, tag = ""] = OPENING.exec(line) ?? [];
    const alone = before.trim() === "";
    if (fence && (!open || (alone && tag !== "" && fence === open.fence))) {
      prose.push(before);
      open = { fence, tag: tag.toLowerCase(), indent: alone ? before : "", lines: [] };
      blocks.push(open);
    } else if (!open) {
      prose.push(line);
    } else if (closes(line, open.fence)) {
      open.lines.push(line.slice(0, line.indexOf(open.fence)));
      open = undefined;
    } else {
      open.lines.push(line);
    }
  }
  return {
    prose: prose.join("\n").trim(),
    blocks: blocks.map((block) => ({ tag: block.tag, text: textOf(block), unclosed: block === open })),
  };
}

/** A closing fence may be stuck to the last line of code, but one that ends a comment is part of the comment. */
function closes(line: string, fence: string): boolean {
  const text = line.trim();
  return text.startsWith(fence) || (text.endsWith(fence) && !text.includes("#"));
}

/** A block inside a list item is indented along with its fence. */
function textOf({ lines, indent }: OpenBlock): string {
  const indented = lines.every((line) => line.startsWith(indent) || line.trim() === "");
  return (indented ? lines.map((line) => line.slice(indent.length)) : lines).join("\n").trimEnd();
}

/** The fence is longer than any run of backticks in the text, so the text cannot close it. */
export function fenced(text: string, tag: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${tag}\n${text.trimEnd()}\n${fence}`;
}
