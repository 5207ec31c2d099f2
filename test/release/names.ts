// The names that the first release made public, in its manual, its --help and its package root. Users' scripts depend on
// them, so nothing is ever taken off these lists or renamed in them. Each list is words with spaces between them.

export const words = (list: string) => list.split(/\s+/).filter(Boolean);

const READING = "--delimiter --decimal --date-order --encoding --header --no-header --skip-rows --missing --no-decode";
const SOURCES = "--cache --max-download --licence --license --refresh";
const ENDPOINT = "--base-url --api-key-env --temperature --max-output-tokens --local-only";
const MODELS = `--model ${ENDPOINT} --max-tokens --max-cost --prices`;
const EXECUTION = "--workers --python --gpus --weights --no-sandbox";
const STEERING = "--target --metric --group --time --drop --goal";
const BUDGET = "--strategy --steps --time-limit --execution-limit --script-time-limit --folds --ensemble --no-ensemble";
const CLUSTER = "--temporal --heartbeat-timeout";
const SEARCH = `--out --seed --set --knowledge --search-url ${BUDGET} ${MODELS} ${EXECUTION}`;
const GATES = `--strict --search-steps --out ${MODELS} ${EXECUTION}`;
const FACTORY = `--from --out --seed --recipe --max-tasks --max-repairs --max-rows --max-bytes --strict --role
  --agent-steps ${STEERING} ${SOURCES} ${READING} ${MODELS} ${EXECUTION}`;

/** By command. Every one takes --json too. */
export const FLAGS = {
  run: `${FACTORY} ${BUDGET} --seeds`,
  inspect: `${SOURCES} ${READING} --local-only`,
  generate: `${FACTORY} ${CLUSTER}`,
  verify: `${GATES} --write`,
  rebuild: `${GATES} --cache --max-download`,
  split: "--out --evaluation-fraction --seed",
  solve: `${SEARCH} --drafts --debug-probability --max-debug-depth --head-start --no-head-start
    --data --self-report --direction ${STEERING} ${READING}`,
  compare: `${SEARCH} --seeds`,
  grade: `--out ${EXECUTION}`,
  import: `--format --out --definitions --competition --direction --follow-links ${EXECUTION}`,
  arena: `--config --agent --out --seed --seeds --blind --dry-run --replay ${CLUSTER} ${BUDGET} ${MODELS} ${EXECUTION}`,
  worker: `--temporal --local-only ${EXECUTION}`,
  rate: "--anchor --exclude --format --seed",
  agree: "--top",
  view: "--port --export --include-data",
  export: `--format --out ${EXECUTION}`,
  serve: `--set --host --port --token-env --seed --steps --script-time-limit --max-episodes --expiry ${EXECUTION}`,
  trajectories: `--out --tasks --min-reward --winning-line --improved --messages-only ${EXECUTION}`,
  setup: "--torch --no-torch",
  doctor: `--model --python --gpus ${ENDPOINT}`,
};

export const VALUES = `HeldoutError agree arena compare doctor estimateArena exportTasks exportView generate grade
  gradeBatch importTasks inspect rate rebuild replayArena run serve setup solve solveData split trajectories verify view
  worker`;

export const TYPES = `AgentSpec AgreeOptions Agreement ArenaOptions ArenaResult BatchReport CompareOptions Comparison
  CompetitionReport ContestantSpec DoctorOptions EnvironmentServer EstimateResult ExportOptions ExportResult
  ExportViewOptions ExportedTask ExportedView Finding GenerateOptions GenerateResult GeneratedTask GradeBatchOptions
  GradeResult HeldoutEvent ImportOptions ImportResult ImportedTask InspectOptions ModelSpec Placing Profile RateOptions
  Rating RatingReport RebuildOptions Rebuilt Recipe Rejection ReplayResult RunOptions RunResult ServeOptions SetupOptions
  SolveDataOptions SolveDataResult SolveOptions SolveResult SplitOptions TaskSets TrajectoriesOptions TrajectoriesResult
  TrajectoryRow Usage Verification VerifyOptions ViewOptions Viewer WorkerOptions`;

const RENAMED: Record<string, string> = {
  "--target": "targets",
  "--role": "roles",
  "--time-limit": "timeLimitSeconds",
  "--execution-limit": "executionLimitSeconds",
  "--script-time-limit": "scriptSeconds",
  "--max-cost": "maxCostUsd",
  "--set": "strategySettings",
  "--heartbeat-timeout": "heartbeatSeconds",
  "--agent": "agents",
  "--competition": "competitions",
  "--licence": "licences",
  "--license": "licences",
  "--max-download": "maxDownloadBytes",
  "--expiry": "expirySeconds",
};

/** The manual's rule: options are the flags in camel case, but for its table of exceptions. */
function optionsFor(flags: string, { without = "", adding = "signal onEvent" } = {}): string {
  const camel = (flag: string) => flag.replace(/^--(no-)?/, "").replace(/-(\w)/g, (_, letter) => letter.toUpperCase());
  const kept = words(flags).filter((flag) => !words(without).includes(flag));
  return `${kept.map((flag) => RENAMED[flag] ?? camel(flag)).join(" ")} ${adding}`;
}

const SEVERAL_MODELS = "models signal onEvent";

/** By exported type. */
export const FIELDS = {
  RunOptions: optionsFor(FLAGS.run, { without: "--model", adding: SEVERAL_MODELS }),
  InspectOptions: optionsFor(FLAGS.inspect),
  GenerateOptions: optionsFor(FLAGS.generate),
  VerifyOptions: optionsFor(FLAGS.verify),
  RebuildOptions: optionsFor(FLAGS.rebuild),
  SplitOptions: optionsFor(FLAGS.split, { adding: "" }),
  SolveOptions: optionsFor(FLAGS.solve, { without: `--data --self-report --direction ${STEERING} ${READING}` }),
  SolveDataOptions: optionsFor(FLAGS.solve, { without: "--data" }),
  CompareOptions: optionsFor(FLAGS.compare, { without: "--strategy", adding: "strategies signal onEvent" }),
  GradeBatchOptions: optionsFor(FLAGS.grade),
  ImportOptions: optionsFor(FLAGS.import),
  ArenaOptions: optionsFor(FLAGS.arena, { without: "--model --dry-run --replay", adding: SEVERAL_MODELS }),
  WorkerOptions: optionsFor(FLAGS.worker, { without: "--temporal" }),
  RateOptions: optionsFor(FLAGS.rate, { without: "--format", adding: "" }),
  AgreeOptions: "top",
  ViewOptions: "port signal",
  ExportViewOptions: "out includeData signal",
  ExportOptions: optionsFor(FLAGS.export),
  ServeOptions: optionsFor(FLAGS.serve, { without: "--set", adding: "set signal onEvent" }),
  TrajectoriesOptions: optionsFor(FLAGS.trajectories),
  SetupOptions: optionsFor(FLAGS.setup),
  DoctorOptions: optionsFor(FLAGS.doctor, { without: "--model", adding: SEVERAL_MODELS }),
  ModelSpec: "model baseUrl apiKeyEnv temperature maxOutputTokens timeoutSeconds headers body prices",
  AgentSpec: "name command",
  ContestantSpec: "name model strategy baseUrl",
  HeldoutError: "kind code message remedy",
};

export const EVENTS = "episode-fault hardware-chosen sandbox-ready";

export const PROVIDER_KEYS = {
  openai: "OPENAI_API_KEY",
  anthropic: "ANTHROPIC_API_KEY",
  gemini: "GEMINI_API_KEY",
  deepseek: "DEEPSEEK_API_KEY",
  openrouter: "OPENROUTER_API_KEY",
  groq: "GROQ_API_KEY",
  mistral: "MISTRAL_API_KEY",
  together: "TOGETHER_API_KEY",
  xai: "XAI_API_KEY",
};

export const AGENT_VARIABLES =
  "HELDOUT_INPUT HELDOUT_SUBMISSION HELDOUT_WORK HELDOUT_SECONDS HELDOUT_SEED HELDOUT_STEPS HELDOUT_CORES";
