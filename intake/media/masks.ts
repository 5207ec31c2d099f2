import { stemOf, wordsOf } from "../names.ts";
import type { DataFile } from "../readers/reader.ts";

const MASK_WORD = /^(masks?|labels?|annotations?|segmentations?|seg|segmaps?|trimaps?|gt|truth|groundtruth)$/;
const IMAGE_WORD = /^(images?|imgs?|frames?|photos?|inputs?|raw|rgb|jpeg|jpegimages|ground|class)$/;

function isMask(file: DataFile): boolean {
  const folders = wordsOf(file.name.replace(/[^/]*$/, ""));
  return [...folders, ...wordsOf(stemOf(file.name))].some((word) => MASK_WORD.test(word));
}

/** What an image's path and its mask's have in common. */
function pairKey(file: DataFile): string {
  return wordsOf(file.name.replace(/\.\w+$/, ""))
    .filter((word) => !MASK_WORD.test(word) && !IMAGE_WORD.test(word))
    .join("/");
}

/**
 * Pairs images with the masks that lie in a parallel folder or beside them. Gives nothing unless nearly every mask has
 * its image, since "mask" and "no_mask" may be classes.
 */
export function pairMasks(files: DataFile[]): Map<DataFile, DataFile | undefined> | undefined {
  const masks = files.filter(isMask);
  const images = files.filter((file) => !isMask(file));
  for (const keyOf of [pairKey, (file: DataFile) => pairKey({ ...file, name: stemOf(file.name) })]) {
    const byKey = new Map(masks.map((mask) => [keyOf(mask), mask]));
    const pairs = new Map(images.map((image) => [image, byKey.get(keyOf(image))]));
    const matched = [...pairs.values()].filter(Boolean);
    if (matched.length > 0 && new Set(matched).size === matched.length && matched.length >= 0.9 * masks.length)
      return pairs;
  }
  return undefined;
}
