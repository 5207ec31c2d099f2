import { inputError, sharedInputError } from "../../runtime/errors.ts";
import { listed, quoted } from "../wording.ts";

/** Each licence's SPDX name, and its other spellings on the hubs and in cards. A longer name comes before its parts. */
const SPELLINGS: [string, string][] = [
  ["other", "^(other|see the source)\\b.*"],
  ["odbl dbcl", "database open database contents database contents"],
  ["odbl copyright-authors", "database open database contents original authors"],
  ["copyright-authors", "copyright authors|data files original authors"],
  ["odbl", "odbl|(open data commons |odc )?open database"],
  ["dbcl", "dbcl|database contents"],
  ["odc-by", "odc by|(open data commons|odc) attribution"],
  ["pddl", "pddl|(open data commons |odc )?public domain dedication and"],
  ["cc0", "cc ?0( 1\\.0)?( universal)?( public domain)?( dedication)?|cc zero|publicdomain zero"],
  ...["nc sa", "nc nd", "nc", "sa", "nd", ""].map((terms): [string, string] => [
    `cc by ${terms}`.trim().replaceAll(" ", "-"),
    `(cc by|cc attribution|cc\\.org by|attribution(?= (nc|sa|nd|\\d\\.\\d)))${terms && ` ${terms}`}`,
  ]),
  ["cdla-permissive", "(cdla|community data agreement) permissive"],
  ["cdla-sharing", "(cdla|community data agreement) sharing"],
  ["agpl", "agpl|affero general public"],
  ["lgpl", "lgpl|lesser general public"],
  ["gpl", "gpl|general public"],
  ["gfdl", "g?fdl|free documentation"],
  ["mpl", "mpl|mozilla public"],
  ["apache", "apache"],
  ["mit", "mit"],
  ["bsd-2-clause", "bsd 2 clause"],
  ["bsd-3-clause", "bsd 3 clause"],
  ["us-government-works", "u ?s government works?"],
  ["public-domain", "public domain"],
  ["unknown", "^(unknown|none|not (stated|specified)|unspecified)$"],
];

/** Words that may take back what a licence's name gives. */
const RESERVATION = /\b(not?|nc|nd|sa|except|only|restrict\w*|research|academic|commercial|permission|reserved)\b/;

/** Lower-case words, without those that never tell two licences apart. */
function plain(text: string): string {
  return text
    .toLowerCase()
    .replace(/creative ?commons/g, "cc")
    .replace(/non[- ]?commercial/g, "nc")
    .replace(/share[- ]?alike/g, "sa")
    .replace(/no[- ]?deriv\w*/g, "nd")
    .replace(/(?<=\d)[- ](only|or[- ]later)\b|\b(licen[cs]es?|version|gnu)\b|(?<=\b|gpl)v(?=\.?\d)\.?/g, " ")
    .replace(/(?<!\d|cc)\.|\.(?!\d|org)|[^\p{L}\p{N}.]/gu, " ")
    .replace(/\s+/g, " ")
    .trim();
}

/** Whether a text names a licence that is known here. */
export function namesLicence(text: string): boolean {
  const words = plain(text);
  return SPELLINGS.some(([id, spelling]) => id !== "other" && new RegExp(`\\b(?:${spelling})\\b`).test(words));
}

function idsIn(text: string): string[] {
  let rest = plain(text);
  const ids: string[] = [];
  for (const [names, spelling] of SPELLINGS) {
    rest = rest.replace(new RegExp(`\\b(?:${spelling})\\b(?: (?<version>\\d(?:\\.\\d)?)\\b)?`, "g"), (...found) => {
      const { version } = found.at(-1);
      const suffix = version === undefined ? "" : `-${Number(version).toFixed(1)}`;
      // These have only ever had one version, which is as often left out.
      ids.push(...names.split(" ").map((name) => (/^(cc0|odbl|dbcl|odc-by|pddl)$/.test(name) ? name : name + suffix)));
      return "";
    });
  }
  if (ids.length === 0) return [rest.replaceAll(" ", "-") || "unknown"];
  return RESERVATION.test(rest) ? [...ids, "other"] : ids;
}

/**
 * Every licence that a card's words name, in one spelling. A bare list, as a hub gives it, is taken item by item, so
 * that a name that is not known here still counts.
 */
export function licenceIds(text = ""): string[] {
  const items = text.replace(/["'[\]]/g, "").split(/, */);
  const isList = items.every((item) => /^([\w.+-]+|other \(.*\))$/.test(item));
  const ids = new Set((isList ? items : [text]).flatMap(idsIn));
  // "Apache (Apache-2.0)" is one licence.
  return [...ids].filter((id) => ![...ids].some((other) => other !== id && familyOf(other) === id));
}

function familyOf(id: string): string {
  return id.replace(/-\d\.\d$/, "");
}

/** Throws unless every licence that a dataset names is on the list. One listed without a version stands for all. */
export function checkLicence(dataset: string, licence: string | undefined, allowList: readonly string[]): void {
  const allowed = allowList.filter((entry) => entry.trim()).flatMap((entry) => licenceIds(entry));
  if (allowed.length === 0)
    throw sharedInputError("bad-setting", "The list of licences is empty.", "Name one, such as cc-by-4.0.");
  const refused = licenceIds(licence).filter((id) => !allowed.includes(id) && !allowed.includes(familyOf(id)));
  if (refused.length === 0) return;
  const has = licence === undefined ? "states no licence" : `has the licence ${quoted(licence)}`;
  throw inputError(
    "licence-not-allowed",
    `${dataset} ${has}, and --licence allows only ${listed(allowed, 20)}.`,
    `If its terms suit you, add --licence ${refused.join(",")}.`,
  );
}
