// Whether a sentence gives a metric's name as the metric: "scored by F1", but not "F1 races" or "with the best accuracy".

/** `mentioned` may or may not be meant as the metric. */
export type Standing = "stated" | "mentioned" | "unrelated";

/** A metric's name as it is written, with the rest of its sentence. */
export interface Mention {
  before: string;
  written: string;
  after: string;
}

/** Names that mean something else too: a race, a quality, a measure of inequality, recurring revenue. */
const TWO_MEANINGS = /^(acc|accuracy|f1|gini|kappa|matthews|jaccard|brier|pearson|spearman|map|ap|em|mrr|mcc)$/i;
const PRAISE = "best|better|good|great|greatest|high|higher|highest|low|lower|lowest|maximum|minimum|utmost";
/** A few words such as "the multi-class", which neither start another phrase nor praise. */
const GAP = `(?:\\W+(?!(?:in|of|for|at|from|to|and|${PRAISE})\\b)\\w+){0,4}\\W*$`;
const endingIn = (...cues: string[]) => new RegExp(`(?:${cues.join("|")})${GAP}`, "i");

const STATES = endingIn(
  "\\b(?:evaluat(?:e|ed|ion)|scored?|judged?|measured|assessed|graded)(?: \\w+){0,3} (?:by|on|with|using|via|to|of)",
  "\\b(?:metrics?|criterion)(?: [\\w-]+){0,6} (?:is|are|be)\\b",
  "\\b(?:metrics?|criterion|evaluation|scoring|score)\\W*[:=|]",
  "\\b(?:m(?:in|ax)imi|optimi)[sz](?:e|es|ing)(?: for)?\\b",
  "\\bin terms of\\b",
  ", by\\b",
  "^\\W*(?:use|report)\\b",
);
const STATES_AFTER = /^\W*((is|as|will be) (the|a|our|your) )?(\w+ )?(metric|criterion)\b/i;
/** Enough before a name that has no other meaning. */
const SUGGESTS = endingIn("\\b(?:by|use|using|under|with|metric|according to|care about)\\b");
const AIMS = new RegExp(`\\b(reach|achieve|get|obtain|aim for|with) (a|the) (${PRAISE})\\b${GAP}`, "i");
const DENIES = endingIn("(?:\\b(?:not|never|rather than|instead of)|n['’]t)\\b(?![^]*[,;:]|[^]*\\bbut\\b)");
const OF_THE_PAST = /\b(earlier|previous|prior|past) (work|stud|result|paper|model)|\b(achieved|obtained|reached)\b/i;
const OWN_NOUNS = "score|metric|criterion|coefficient|correlation|index|measure|macro|micro|\\w+ed";
const JOINING_WORDS =
  "a[st]?|and|across|against|between|but|by|for|i[ns]|o[fnr]|over|per|rather|that|to|using|where|which|will|with";
/** A word that the name only describes, as in "F1 drivers". */
const DESCRIBED = new RegExp(`^[ -](?!(${OWN_NOUNS}|${JOINING_WORDS})\\b)\\w`, "i");

/** `isUnderHeading` says that the sentence opens a section about the metric. */
export function standingOf({ before, written, after }: Mention, isUnderHeading: boolean): Standing {
  const isPlain = !TWO_MEANINGS.test(written);
  if (DENIES.test(before) || (!isPlain && DESCRIBED.test(after))) return "unrelated";
  if (OF_THE_PAST.test(before)) return "mentioned";
  // "RMSE of the price", "Lower RMSE is better" and "the price (RMSE)", but not "Predict AUC".
  const standsAlone = isPlain ? /^(?!\W*predict)\W*(\w+\W+)?$|\($/i.test(before) : !/\w/.test(before + after);
  const isStated =
    isUnderHeading ||
    standsAlone ||
    STATES.test(before) ||
    STATES_AFTER.test(after) ||
    (isPlain && SUGGESTS.test(before)) ||
    // "The best accuracy" is how people ask for good predictions of any kind.
    (AIMS.test(before) && !/^accuracy$/i.test(written));
  return isStated ? "stated" : "mentioned";
}
