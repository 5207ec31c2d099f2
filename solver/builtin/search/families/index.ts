import type { Family } from "../family.ts";
import { forest } from "./forest.ts";

/** Among drafts of one priority, the earlier family goes first. */
export const FAMILIES: readonly Family[] = [forest];
