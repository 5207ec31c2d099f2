// Tells from their names which images were cut, sampled or altered from one source.

import { stemOf } from "../names.ts";

const APART = "[-_. ]";
const PIECE =
  "tile|patch|crop|slice|frame|chip|aug|augment(?:ed|ation)?|copy|rot(?:ated?|ation)?|[hv]?flip(?:ped)?|mirror(?:ed)?";
/** What a derived file's name adds to its source's. */
const ADDITIONS = [
  // Roboflow names each altered copy so.
  /(?:_(?:jpe?g|png|bmp|tiff?|webp))*\.rf\.[0-9a-z]+$/i,
  new RegExp(`${APART}+(?:${PIECE})(?:${APART}*\\d.*|${APART}(?:[hv]|lr|ud|horizontal|vertical))?$`, "i"),
  new RegExp(`^(?:aug|augmented|flipped|rotated)(?:${APART}?\\d+(?=${APART}))?${APART}+`, "i"),
  new RegExp(`${APART}+(?:x|y|r|c|row|col)\\d+${APART}*(?:x|y|r|c|row|col)\\d+$`, "i"),
];
/** A name that ends in numbers which count the pieces of what comes before them, such as scene7_0_512. */
const NUMBERED_PIECE = new RegExp(`^(.*?\\d.*?)(?:${APART}+\\d+){1,4}$`);
/** With fewer sources than this, no test set and validation fold can both be held out. */
const LEAST_SOURCES = 8;
const LARGEST_SOURCE = 0.3;

export function withoutAdditions(name: string): string {
  const shorter = ADDITIONS.reduce((rest, addition) => rest.replace(addition, "") || rest, name);
  return shorter === name ? name : withoutAdditions(shorter);
}

/** Each image's source, or nothing if the names show no images to share one, or too few sources to split by. */
export function sourcesOf(paths: string[]): string[] | undefined {
  const stems = paths.map(stemOf);
  const named = stems.map(withoutAdditions);
  const numbered = named.map((name) => NUMBERED_PIECE.exec(name)?.[1] ?? name);
  const distinct = new Set(stems).size;
  return [numbered, named].find((sources) => {
    const sizes = [...Map.groupBy(sources, (source) => source).values()].map(({ length }) => length);
    const isSpread = sizes.every((size) => size <= LARGEST_SOURCE * paths.length);
    return sizes.length < distinct && sizes.length >= LEAST_SOURCES && isSpread;
  });
}
