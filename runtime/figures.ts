/** A score as people and models are shown it: five significant digits at most. */
export function figure(value: number): string {
  return String(Number(value.toPrecision(5)));
}

export function whole(value: number): string {
  return Math.round(value).toLocaleString("en-US");
}

export function counted(count: number, noun: string): string {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}
