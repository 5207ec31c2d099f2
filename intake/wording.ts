/** A value as a message shows it: quoted, on one line, and cut if long. */
export function quoted(value: string): string {
  return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
}

/** The first few items, and how many more there are. */
export function listed(items: readonly string[], most = 5): string {
  const shown = items.slice(0, most).join(", ");
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

/** The first dozen of some names or values, each in quotes. */
export function quotedList(values: readonly string[]): string {
  return listed(values.map(quoted), 12);
}
