const TAG = "think|thinking|thought|reasoning";

// Tags quoted in code or JSON are left alone: a block must start its line, and a lone closing tag must end its line
// or have no quote before it.
const BLOCK = new RegExp(`(?<=^|\\n)[ \\t]*<(${TAG})>(.*?)(</\\1>|$)`, "gis");
const LONE_CLOSE = new RegExp(`</(?:${TAG})>(?:[ \\t\\r]*$|(?<=^[^"'\\n]*))`, "im");

/** Separates an answer from the reasoning that a server left in it. */
export function splitReasoning(content: string): { text: string; reasoning: string; unclosed: boolean } {
  const thoughts: string[] = [];
  let unclosed = false;
  let text = content.replace(BLOCK, (_block, _tag, thought: string, close: string) => {
    thoughts.push(thought.trim());
    unclosed ||= close === "";
    return "";
  });
  // Some chat templates write the opening tag into the prompt.
  const close = thoughts.length === 0 && LONE_CLOSE.exec(text);
  if (close && !new RegExp(`<(${TAG})>`, "i").test(text.slice(0, close.index))) {
    thoughts.push(text.slice(0, close.index).trim());
    text = text.slice(close.index + close[0].length);
  }
  return { text: text.trim(), reasoning: thoughts.join("\n"), unclosed };
}
