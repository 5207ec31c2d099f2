import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Secret } from "../../task/finding.ts";
import { PHRASES, sentence } from "../../verifier/leaks/phrases.ts";

const folder = new URL("../../verifier/leaks/probes/", import.meta.url);
const probes = readdirSync(folder, { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".py"))
  .map((name) => readFileSync(new URL(name, folder), "utf8"))
  .join("\n");

test("every kind of fact that the probes name has a wording, and every wording is used", () => {
  const named = [...probes.matchAll(/\bfact\(\s*"([\w-]+)"/g)].map(([, kind = ""]) => kind);
  expect(named.filter((kind) => kind !== "secret" && !(kind in PHRASES))).toEqual([]);
  expect(Object.keys(PHRASES).filter((kind) => !probes.includes(`"${kind}"`))).toEqual([]);
});

test("a secret is hidden however deep in a claim it lies, and a half is rounded as Python rounds it", () => {
  const marks = { kind: "marks", word: "x", share: 0.625, label: { kind: "secret", value: "owl" } };
  const claim = { kind: "rest-is-noise", claim: marks };
  expect(sentence(claim, Secret.reveal)).toBe("`x` marks 62% of `owl`, and the rest is plain noise.");
  expect(sentence(claim, Secret.hide)).toBe("`x` marks 62% of `…`, and the rest is plain noise.");
});
