import type { WriteRequest } from "../engineer.ts";
import { tail } from "../excerpt.ts";
import type { SearchNode } from "../node.ts";
import { formatScore, summariseAttempts } from "./memory.ts";

const OUTPUT_CHARACTERS = 1500;
/** Shorter run times are mostly noise, and would make the prompts of equal runs differ. */
const NOTABLE_SECONDS = 20;

/** A traceback's frames inside installed packages would push the script's own line out of the excerpt. */
const LIBRARY_FRAME = /^ {2}File "(.*site-packages\/.*|.*\.p(yx|xi))", line .*\n( {4}.*\n)*/gm;

const WHOLE_SCRIPT = "Reply with a plan of one to three sentences, then the whole script in one ```python block.";

const WHOLE_SCRIPT_OR_EDITS = `${WHOLE_SCRIPT} For a small change you may give edits in place of the script, each in this form:
<<<<<<< SEARCH
lines copied exactly from the script, enough to match one place
=======
the lines to put there
>>>>>>> REPLACE`;

/** What this node is to do. `room` is the share of the usual length that excerpts may take; code is never cut. */
export function operatorPrompt({ operator, parent, nodes, brief }: WriteRequest, room: number): string {
  const attempts = summariseAttempts(nodes, brief.scoring.direction, room);
  const memory = attempts && `# Earlier attempts\n${attempts}\n\n`;
  if (!parent) return draftPrompt(memory);
  return operator === "debug" ? debugPrompt(parent, room) : improvePrompt(parent, memory);
}

function draftPrompt(memory: string): string {
  const approach = memory
    ? "Take an approach that differs from the earlier attempts."
    : "Choose a model that suits the data.";
  return `${memory}# Your job
Write a simple, strong solution. ${approach} Encode text and categories and handle missing values, in the same way for train and test. No ensembles or hyperparameter searches yet.

${WHOLE_SCRIPT}`;
}

function debugPrompt(parent: SearchNode, room: number): string {
  const output = tail(parent.output.replace(LIBRARY_FRAME, "").trim(), OUTPUT_CHARACTERS * room);
  return `# Failed script
${fenced(parent.code, "python")}

Outcome: ${parent.outcome}. ${parent.detail}
${output ? `The end of its output:\n${fenced(output, "text")}` : "It printed nothing."}

# Your job
Find the cause of the failure and fix it, along with any other bug that you see. Keep the approach, unless it cannot work within the limits.

${WHOLE_SCRIPT_OR_EDITS}`;
}

function improvePrompt(parent: SearchNode, memory: string): string {
  const score = parent.validationScore === null ? "" : `, score ${formatScore(parent.validationScore)}`;
  const time = parent.seconds < NOTABLE_SECONDS ? "" : `, ${Math.round(parent.seconds)} seconds`;
  return `${memory}# Current script (#${parent.index}${score}${time})
${fenced(parent.code, "python")}

# Your job
Make one change that is likely to improve the score and has not been tried above: better features, a better model or loss, regularisation, early stopping or a small ensemble. A wide hyperparameter search is slow and tends to overfit.

${WHOLE_SCRIPT_OR_EDITS}`;
}

/** Added to the prompt when it is sent again. The unusable reply is left out, as a small context has no room for it. */
export function retryPrompt(detail: string): string {
  return `Your last reply could not be used. ${detail} This time give one sentence, then the whole script, as short as you can make it, in one \`\`\`python block.`;
}

/** The fence is longer than any run of backticks in the text, so the text cannot close it. */
function fenced(text: string, tag: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${tag}\n${text.trimEnd()}\n${fence}`;
}
