/** A pattern that matches exactly this text. `RegExp.escape` would do, but needs Node 24. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
