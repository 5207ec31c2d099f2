import type { TaskBrief } from "../../../brief.ts";
import { doubled, hasColumns, preparingSeconds } from "../columns.ts";
import { type Draft, type Family, type Parameters, rowsUsed, steps } from "../family.ts";
import { decodingSeconds, forKinds, mediaColumns } from "./media.ts";

/** The rest of a worker's share of its GPU is for the net and its batches. */
const RESIDENT_SHARE = 0.4;
const CPU_SECONDS_PER_PRODUCT = 1.5e-10;
const GPU_SECONDS_PER_PRODUCT = 5e-13;
const GPU_START_SECONDS = 2;
const MOST_EPOCHS = 500;

/** The net for one kind of task. */
interface Net {
  title: string;
  /** From the smallest up. */
  sizes: Parameters[];
  choices: Record<string, Parameters[string][]>;
  /** On a GPU, that of the middle size. */
  priority: number;
  /** The multiplications that one row takes on its way forward. */
  products(parameters: Parameters): number;
  /** What a step takes however small its batch is. */
  stepSeconds: number;
}

/** A power of two that gives an epoch about `batches` steps. */
function batchSize(brief: TaskBrief, batches: number, least: number, most: number): number {
  return Math.min(Math.max(2 ** Math.floor(Math.log2(brief.trainRows / batches)), least), most);
}

function convolutional(brief: TaskBrief): Net {
  const shared = {
    ...{ batch: batchSize(brief, 20, 16, brief.gpu ? 256 : 64), rate: 0.005, decay: 0.1, augment: 1 },
    ...{ depth: hasColumns(brief) ? 1 : 0, width: 256, dropout: 0.1, frequency: 0.3 },
    ...forKinds<Parameters[string]>(brief, { image: { mirror: true }, audio: { trim: 30 } }),
  };
  const size = (channels: number, epochs: number, side: number) => ({
    ...{ ...shared, channels, epochs },
    ...forKinds(brief, { image: { side }, audio: { frames: 2 * side } }),
  });
  // Few files need many passes.
  const passes = brief.trainRows > 10_000 ? 0.3 : 1;
  return {
    title: "residual convolutional net",
    sizes: [size(8, 20 * passes, 32), size(32, 40 * passes, 64), size(64, 120 * passes, 64)],
    choices: {
      channels: [8, 16, 32, 64, 96],
      augment: [0, 0.5, 1, 1.5],
      ...forKinds<Parameters[string][]>(brief, {
        image: { mirror: [false, true], side: [32, 64, 128] },
        audio: { trim: [20, 30, 60], frames: [64, 128, 512] },
      }),
    },
    priority: 90,
    products({ channels, side = 0, frames = 0 }) {
      // The first layer halves a large image.
      const pixels = Math.max(32, Number(side) / 2) ** 2;
      const places = mediaColumns(brief, "image") * pixels + mediaColumns(brief, "audio") * 40 * Number(frames);
      return 110 * places * Number(channels) ** 2;
    },
    stepSeconds: 0.005,
  };
}

function bagOfEmbeddings(brief: TaskBrief): Net {
  const shared = {
    ...{ batch: batchSize(brief, 50, 16, 256), rate: 0.01, decay: 0.01, dropout: 0.3, frequency: 0.3 },
    ...{ depth: brief.featureColumns > 2 ? 1 : 0, letters: brief.textCharacters < 500 },
  };
  return {
    title: "net on embedded words and runs of letters",
    sizes: [
      { ...shared, width: 64, epochs: 4, rate: 0.02 },
      { ...shared, width: 256, epochs: 5 },
      { ...shared, width: 512, epochs: 12, dropout: 0.5 },
    ],
    choices: { width: [64, 256, 512], depth: [0, 1], dropout: [0.15, 0.3, 0.5, 0.7], letters: [false, true] },
    priority: 80,
    // Every step updates every embedding.
    products: ({ width, batch }) => (2e6 * Number(width)) / Number(batch),
    stepSeconds: 0.003,
  };
}

function embeddedTable(brief: TaskBrief): Net {
  const shared = { batch: batchSize(brief, 30, 32, 1024), rate: 0.002, decay: 0.05, dropout: 0.15, depth: 3 };
  const passes = brief.trainRows < 1000 ? 3 : 1;
  return {
    title: "net on embedded numbers and categories",
    sizes: [
      { ...shared, width: 128, epochs: 10 * passes, frequency: 0.3 },
      { ...shared, width: 256, epochs: 30 * passes, frequency: 0.3 },
      { ...shared, width: 512, epochs: 90 * passes, frequency: 2 },
    ],
    choices: { width: [128, 256, 512], depth: [2, 3, 4], dropout: [0, 0.15, 0.3], frequency: [0.05, 0.3, 2, 8] },
    priority: 75,
    products: ({ width, depth }) => Number(width) * (Number(width) * (Number(depth) - 1) + 12 * brief.featureColumns),
    stepSeconds: 0.003,
  };
}

function netFor(brief: TaskBrief): Net {
  if (brief.media.length > 0) return convolutional(brief);
  return brief.textCharacters > 0 ? bagOfEmbeddings(brief) : embeddedTable(brief);
}

function drafts(brief: TaskBrief): Draft[] {
  const { title, sizes, priority } = netFor(brief);
  const common = {
    // Smoothed labels make better choices and worse probabilities.
    smoothing: brief.scoring.prediction === "class" ? 0.1 : 0,
    residentMb: Math.floor((brief.gpu?.memoryMb ?? 0) * RESIDENT_SHARE),
    ...(brief.textCharacters > 0 && { letters: true }),
  };
  // On a CPU, the other families do more in the same time, so the nets wait for them.
  const priorities = brief.gpu ? [30, priority, priority - 15] : [38, 25, 10];
  return sizes.map((size, at) => ({
    plan: `A ${["small", "middle-sized", "large"][at]} ${title}.`,
    priority: priorities[at] ?? 0,
    parameters: { ...common, ...size },
  }));
}

/** Neural nets in torch, on the GPU if there is one. */
export const neural: Family = {
  name: "neural",
  applies: (brief) => "torch" in brief.packages && brief.scoring.prediction !== "text",
  drafts,
  mutations(parent, brief) {
    const epochs = Number(parent.epochs);
    const choices = Object.entries({ ...netFor(brief).choices, rate: [0.001, 0.002, 0.005, 0.01, 0.02] });
    return [
      ...doubled(parent, "epochs", MOST_EPOCHS),
      ...steps(parent, "epochs", [Math.ceil(epochs / 2), epochs]),
      ...choices.flatMap(([name, values]) => steps(parent, name, values)),
    ];
  },
  seconds(parameters, brief) {
    const net = netFor(brief);
    const rows = rowsUsed(parameters, brief) + brief.testRows;
    const fits = brief.scoring.prediction === "probability" ? 1 : brief.scoring.targets.length;
    const seen = fits * rowsUsed(parameters, brief) * Number(parameters.epochs);
    const reading = decodingSeconds(rows, brief) + preparingSeconds(parameters, brief);
    const computing = seen * net.products(parameters) * (brief.gpu ? GPU_SECONDS_PER_PRODUCT : CPU_SECONDS_PER_PRODUCT);
    const stepping = (seen / Number(parameters.batch)) * net.stepSeconds;
    return (brief.gpu ? GPU_START_SECONDS : 0) + reading + computing + stepping;
  },
  parts: (_, brief) => [
    ...brief.media.map(({ kind }) => (kind === "image" ? "neural_images" : "neural_audio")),
    ...(brief.textCharacters > 0 ? ["neural_text"] : []),
    ...(brief.media.length === 0 || hasColumns(brief) ? ["neural_table"] : []),
    "neural",
  ],
};
