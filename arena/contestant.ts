const FIXED_SCRIPTS = ["builtin/constant", "builtin/linear", "builtin/boosted"];

/** Whether an engineer gives the same predictions in every release. */
export function playsFixedScript(engineer: string): boolean {
  return FIXED_SCRIPTS.includes(engineer);
}
