// The kinds of file that a row can name as its input. A column of one holds paths, and has the kind as its type.

interface MediaFormat {
  /** Files with these extensions are of the kind. Arrays have none, since the same files may hold a table. */
  extensions?: RegExp;
  /** For bytes inside a table: each format's extension, and its first bytes in hexadecimal. */
  signatures: Record<string, RegExp>;
  /** The name of a table that has a row for each file. */
  tableName: string;
  /** The first version of intake's rules that reads it. */
  since: number;
  /** What the files that stay on one side of a split have in common. */
  source: string;
  /** The builder's script that finds such files by their content. */
  likeness?: "sources" | "alike";
  /** For a task's description. `extent` gets the range of each figure that `reencode.py` records of a file. */
  published?: { extent(ranges: string[]): string; loading: string };
}

const FORMATS = {
  image: {
    extensions: /^(png|jpe?g|gif|bmp|tiff?|webp|p[bgp]m)$/,
    signatures: {
      png: /^89504e47/,
      jpg: /^ffd8ff/,
      gif: /^47494638/,
      bmp: /^424d.{8}0{8}/,
      tiff: /^(49492a00|4d4d002a)/,
      webp: /^52494646.{8}57454250/,
    },
    tableName: "images",
    since: 1,
    source: "pictures that look alike, or whose names in the source start alike",
    likeness: "alike",
  },
  audio: {
    extensions: /^(wav|flac|mp3|ogg|opus|m4a|aiff?|au)$/,
    signatures: {
      wav: /^52494646.{8}57415645/,
      flac: /^664c6143/,
      ogg: /^4f676753/,
      mp3: /^(494433|fff[23ab]|ffe[23])/,
      m4a: /^.{8}667479704d3441/,
    },
    tableName: "clips",
    since: 1,
    source: "clips that sound like copies, or whose names in the source start alike",
    likeness: "alike",
  },
  video: {
    extensions: /^(mp4|m4v|avi|mov|mkv|webm|mpe?g|wmv|flv|ogv|3gp)$/,
    signatures: {
      mp4: /^.{8}66747970(69736f|6d7034|617663|7174|4d3456|336770)/,
      avi: /^52494646.{8}41564920/,
      mkv: /^1a45dfa3/,
    },
    tableName: "videos",
    since: 3,
    source: "clips that show the same scene, or whose names in the source start alike",
    likeness: "sources",
    published: {
      extent: ([frames, width, height, rate]) => `${frames} frames of ${width} × ${height} pixels, at ${rate} a second`,
      loading:
        'Each is an H.264 MP4 file without sound. With PyAV, its frames are `[frame.to_ndarray(format="rgb24") for frame in av.open(path).decode(video=0)]`.',
    },
  },
  array: {
    signatures: { npy: /^934e554d5059/ },
    tableName: "arrays",
    since: 3,
    source: "overlapping windows of one recording, or files whose names in the source start alike",
    likeness: "sources",
    published: {
      extent: (axes) => `the shape (${axes.join(", ")}${axes.length === 1 ? "," : ""})`,
      loading: "Each is a NumPy file, which `numpy.load(path)` reads. A missing value is NaN.",
    },
  },
} satisfies Record<string, MediaFormat>;

export type MediaKind = keyof typeof FORMATS;

export const MEDIA: Record<MediaKind, MediaFormat> = FORMATS;
export const MEDIA_KINDS = Object.keys(MEDIA) as [MediaKind, ...MediaKind[]];

export function isMediaKind(type: string | undefined): type is MediaKind {
  return type !== undefined && Object.hasOwn(MEDIA, type);
}

/** The kinds that a version of intake's rules reads. */
export function kindsReadBy(version = Number.POSITIVE_INFINITY): MediaKind[] {
  return MEDIA_KINDS.filter((kind) => MEDIA[kind].since <= version);
}
