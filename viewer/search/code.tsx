import { structuredPatch } from "diff";
import { normalizeTokens, Prism, type Token } from "prism-react-renderer";
import { memo, type ReactNode } from "react";
import { counted } from "../parts/format.ts";
import { Empty } from "../parts/states.tsx";

/** Two long scripts with nothing in common take quadratic time to compare. */
const MOST_CHANGED_LINES = 3000;

export const Code = memo(({ code }: { code: string }) => (
  <Listing label="Code">
    {highlight(code.trimEnd()).map((tokens, place) => (
      <Line key={place} number={place + 1} tokens={tokens} />
    ))}
  </Listing>
));

export const Diff = memo(({ before, after }: { before: string; after: string }) => {
  const [old, next] = [`${before.trimEnd()}\n`, `${after.trimEnd()}\n`];
  const patch = structuredPatch("", "", old, next, "", "", { context: 3, maxEditLength: MOST_CHANGED_LINES });
  if (!patch) return <Empty title="Rewritten">Too many lines differ from the parent's to compare them.</Empty>;
  if (patch.hunks.length === 0) return <Empty title="No line differs from the parent's" />;

  // Whole scripts are highlighted, since a hunk may begin inside a string.
  const [oldLines, newLines] = [highlight(old), highlight(next)];
  const signs = patch.hunks.flatMap(({ lines }) => lines.map((line) => line[0]));
  const count = (wanted: string) => signs.filter((sign) => sign === wanted).length;
  return (
    <>
      <p className="muted">
        {counted(count("+"), "line")} added and {count("-")} removed.
      </p>
      <Listing label="Changes from the parent">
        {patch.hunks.map(({ oldStart, newStart, lines }) => {
          let [oldNumber, newNumber] = [oldStart - 1, newStart - 1];
          return (
            <span key={oldStart} className="hunk">
              {lines.map(([sign], place) => {
                if (sign !== "+") oldNumber++;
                if (sign !== "-") newNumber++;
                const [number, source] = sign === "-" ? [oldNumber, oldLines] : [newNumber, newLines];
                return <Line key={place} number={number} tokens={source[number - 1] ?? []} sign={sign} />;
              })}
            </span>
          );
        })}
      </Listing>
    </>
  );
});

/** Preformatted text that scrolls by itself, and so must be reachable by keyboard. */
export function Listing({ label, wraps, children }: { label: string; wraps?: boolean; children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes focus to be scrolled.
    <section className={wraps ? "listing wraps" : "listing"} aria-label={label} tabIndex={0}>
      <pre>{children}</pre>
    </section>
  );
}

function highlight(code: string): Token[][] {
  return normalizeTokens(Prism.tokenize(code, Prism.languages.python ?? {}));
}

function Line({ number, tokens, sign }: { number: number; tokens: Token[]; sign?: string }) {
  const Tag = sign === "+" ? "ins" : sign === "-" ? "del" : "span";
  return (
    <Tag className="line" data-number={number}>
      {tokens.map(({ types, content }, place) => (
        <span key={place} data-token={types.at(-1)}>
          {content}
        </span>
      ))}
    </Tag>
  );
}
