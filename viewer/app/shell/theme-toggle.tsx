import { useLayoutEffect, useState } from "react";

const STORAGE_KEY = "heldout-theme";

/** The theme follows the system's until this is pressed, and follows it again once it is switched back. */
export function ThemeToggle() {
  const [chosen, setChosen] = useState(() => withStorage((storage) => storage.getItem(STORAGE_KEY)) ?? "");

  useLayoutEffect(() => {
    document.documentElement.dataset.theme = chosen;
    withStorage((storage) => storage.setItem(STORAGE_KEY, chosen));
  }, [chosen]);

  const toggle = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (chosen || system) === "dark" ? "light" : "dark";
    setChosen(next === system ? "" : next);
  };

  return (
    <button type="button" className="quiet" title="Switch between light and dark" onClick={toggle}>
      <svg viewBox="0 0 16 16" width={16} height={16} role="img" aria-label="Switch between light and dark">
        <circle cx={8} cy={8} r={6.5} fill="none" stroke="currentColor" strokeWidth={1.5} />
        <path d="M8 1.5a6.5 6.5 0 0 1 0 13z" fill="currentColor" />
      </svg>
    </button>
  );
}

/** A browser may deny storage to an embedded or local page, and the choice then lasts for the visit. */
function withStorage<Result>(action: (storage: Storage) => Result): Result | undefined {
  try {
    return action(localStorage);
  } catch {
    return undefined;
  }
}
