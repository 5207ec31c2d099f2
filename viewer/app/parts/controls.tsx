import type { ReactNode } from "react";
import { useRoute } from "../shell/route.tsx";

interface TabsProps {
  label: string;
  /** By name. The first is the default, and one with nothing in it is not offered. */
  tabs: Record<string, ReactNode>;
  /** A control that holds across the tabs. */
  beside?: ReactNode;
}

/** Tabs are links, so each has an address and a step in the history. */
export function Tabs({ label, tabs, beside }: TabsProps) {
  const { setting, linkWith } = useRoute();
  const names = Object.keys(tabs).filter((name) => tabs[name]);
  const open = names.find((name) => name.toLowerCase() === setting("tab")) ?? names[0] ?? "";
  return (
    <>
      <nav className="tabs" aria-label={label}>
        {names.map((name) => (
          <a key={name} href={linkWith({ tab: name.toLowerCase() })} aria-current={name === open ? "page" : undefined}>
            {name}
          </a>
        ))}
        {beside}
      </nav>
      <div className="stack tab" key={open}>
        {tabs[open]}
      </div>
    </>
  );
}

interface ChoiceProps {
  label: string;
  /** The setting in the address. */
  name: string;
  options: readonly string[];
  /** What choosing nothing is called. Without it, the first option is the default. */
  none?: string;
}

export function Choice({ label, name, options, none }: ChoiceProps) {
  const { setting, adjust } = useRoute();
  return (
    <label className="choice">
      <span>{label}</span>
      <select value={setting(name)} onChange={({ target }) => adjust({ [name]: target.value })}>
        {none && <option value="">{none}</option>}
        {options.map((option) => (
          <option key={option} value={option}>
            {option}
          </option>
        ))}
      </select>
    </label>
  );
}

export function SearchBox({ label }: { label: string }) {
  const { setting, adjust } = useRoute();
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={setting("q")}
      onChange={({ target }) => adjust({ q: target.value })}
    />
  );
}

/** Whether the fields hold every word of what was typed, in any letter case. */
export function matchesQuery(query: string, fields: (string | null)[]): boolean {
  if (!query) return true;
  const text = fields.join(" ").toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
