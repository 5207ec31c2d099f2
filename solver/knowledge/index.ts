import { fileURLToPath } from "node:url";
import { sha256 } from "../../runtime/files.ts";
import type { TaskBrief } from "../engineer.ts";
import { applies, type Conditions } from "./conditions.ts";
import { type Entry, type Note, readNotes } from "./notes.ts";
import { indexTexts } from "./relevance.ts";

export type { Entry };

/** What each condition that singles out the task adds to a lexical score of at most 1. */
const CONDITION_WEIGHTS = { metric: 0.8, weights: 0.8, modality: 0.4, split: 0.3, prediction: 0.2, "min-targets": 0.3 };
/** A caller's query says more about what is wanted than the task's description does. */
const QUERY_WEIGHT = 2;

interface Retrieval {
  /** A trick changes a working script. A method is a model to start from, with example code. */
  kind?: Conditions["kind"];
  query?: string;
  limit: number;
}

export interface Knowledge {
  /** A hash of the user's own notes, if there are any. */
  readonly ownVersion?: string;
  /** The entries that apply to a task, most relevant first. The user's own take turns with the bundled ones. */
  retrieve(brief: TaskBrief, retrieval: Retrieval): Entry[];
}

/** Opens the bundled knowledge base and, if one is given, the user's folder of notes. */
export async function openKnowledge({ folder }: { folder?: string } = {}): Promise<Knowledge> {
  const own = folder === undefined ? [] : await readNotes(folder);
  const bundled = await readNotes(fileURLToPath(new URL("./notes", import.meta.url)));
  const shelves = [own.map((note) => ({ ...note, id: `own/${note.id}` })), bundled].map(openShelf);
  return {
    ownVersion: folder === undefined ? undefined : sha256(JSON.stringify(own)),
    retrieve: (brief, retrieval) =>
      shelves
        .flatMap((shelf) => shelf(brief, retrieval).map((note, rank) => ({ note, rank })))
        .sort((a, b) => a.rank - b.rank)
        .slice(0, retrieval.limit)
        .map(({ note: { id, title, text } }) => ({ id, title, text })),
  };
}

function openShelf(notes: Note[]): (brief: TaskBrief, retrieval: Retrieval) => Note[] {
  const relevanceTo = indexTexts(notes.map(({ title, text }) => `${title} ${title} ${text}`));
  return (brief, { kind, query = "" }) => {
    const toTask = relevanceTo(`${brief.description} ${brief.dataPreview}`);
    const toQuery = relevanceTo(query);
    const score = ({ conditions }: Note, at: number) =>
      Object.entries(CONDITION_WEIGHTS).reduce(
        (sum, [name, weight]) => (name in conditions ? sum + weight : sum),
        (toTask[at] ?? 0) + QUERY_WEIGHT * (toQuery[at] ?? 0),
      );
    return notes
      .map((note, at) => ({ note, score: score(note, at) }))
      .filter(({ note: { conditions } }) => (!kind || (conditions.kind ?? kind) === kind) && applies(conditions, brief))
      .sort((a, b) => b.score - a.score)
      .map(({ note }) => note);
  };
}
