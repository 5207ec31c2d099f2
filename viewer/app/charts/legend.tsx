const SIZE = 14;

const GLYPHS = {
  dot: { path: "M3 7a4 4 0 1 0 8 0a4 4 0 1 0-8 0", filled: true },
  ring: { path: "M3 7a4 4 0 1 0 8 0a4 4 0 1 0-8 0", filled: false },
  box: { path: "M2.5 2.5h9v9h-9z", filled: false },
  line: { path: "M0 7h14", filled: false },
  dashes: { path: "M0 7h3m2.5 0h3m2.5 0h3", filled: false },
};

export type LegendEntry =
  { glyph: keyof typeof GLYPHS; colour: string; label: string } | { steps: string[]; from: string; to: string };

/** An entry that is false is not shown. */
export function Legend({ entries }: { entries: (LegendEntry | false)[] }) {
  return (
    <ul className="legend" aria-label="Legend">
      {entries.map((entry) => {
        if (!entry) return null;
        if ("steps" in entry) {
          return (
            <li key={entry.from}>
              <span>{entry.from}</span>
              <svg width={SIZE * entry.steps.length} height={SIZE} aria-hidden="true">
                {entry.steps.map((colour, step) => (
                  <rect key={colour} x={step * SIZE} y={2} width={SIZE} height={SIZE - 4} fill={colour} />
                ))}
              </svg>
              <span>{entry.to}</span>
            </li>
          );
        }
        const { path, filled } = GLYPHS[entry.glyph];
        return (
          <li key={entry.label}>
            <svg width={SIZE} height={SIZE} aria-hidden="true">
              <path d={path} fill={filled ? entry.colour : "none"} stroke={entry.colour} strokeWidth={1.5} />
            </svg>
            <span>{entry.label}</span>
          </li>
        );
      })}
    </ul>
  );
}
