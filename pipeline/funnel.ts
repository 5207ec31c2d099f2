export type { Funnel } from "./generate.ts";
