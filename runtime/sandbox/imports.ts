/**
 * What the warm interpreters hold. Each is forked from the one before when a script first needs it, so that scripts
 * without torch pay neither for its import nor for forking so large a process. Nothing here may start CUDA or threads.
 */
export const IMPORT_LEVELS = [
  [
    ...["numpy", "numpy.random", "pandas", "lightgbm", "PIL.Image", "soundfile"],
    ...["linalg", "ndimage", "signal", "sparse", "stats"].map((name) => `scipy.${name}`),
    ...[
      ...["compose", "decomposition", "ensemble", "feature_extraction.text", "impute", "kernel_approximation"],
      ...["linear_model", "metrics", "model_selection", "neighbors", "neural_network", "pipeline", "preprocessing"],
      "svm",
    ].map((name) => `sklearn.${name}`),
  ],
  ["torch"],
  // torch's optimisers import this on first use, which takes longer than importing torch itself.
  ["torch._dynamo"],
];

/** Guesses which import level a script needs. A wrong guess costs only time, since it imports whatever is missing. */
export function importLevelOf(code: string): number {
  if (!/^[ \t]*(import|from) [\w., ]*\btorch/m.test(code)) return 0;
  return /\btorch\.optim\b|\bimport .*\boptim\b|\b(torchvision|transformers|timm)\b/.test(code) ? 2 : 1;
}
