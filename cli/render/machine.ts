import type { doctor, setup, worker } from "../../api/index.ts";

export function renderSetup({ python, created }: Awaited<ReturnType<typeof setup>>): string {
  return `Python is ${created ? "now" : "already"} set up: ${python}`;
}

export function renderChecks({ checks }: Awaited<ReturnType<typeof doctor>>): string {
  return checks
    .map(
      ({ name, ok, detail, remedy }) =>
        `${ok ? "ok    " : "FAILED"} ${name}: ${detail}${remedy ? `\n       ${remedy}` : ""}`,
    )
    .join("\n");
}

export function renderWorker({ matches, datasets }: Awaited<ReturnType<typeof worker>>): string {
  return `Stopped. Matches finished here: ${matches}. Datasets: ${datasets}.`;
}
