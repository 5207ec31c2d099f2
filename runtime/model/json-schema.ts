import { z } from "zod";
import type { JsonSchema } from "./types.ts";

const NOT_STRICT = [
  "allOf",
  "not",
  "if",
  "patternProperties",
  "propertyNames",
  "prefixItems",
  "uniqueItems",
  "contains",
];

/** What a writer must supply, without the noise that zod adds. Optional fields stay optional. */
export function plainSchemaOf(schema: z.ZodType): JsonSchema {
  const { $schema, ...plain } = z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    override({ jsonSchema }) {
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return plain;
}

/** A schema in OpenAI's strict subset as far as it can be: objects are closed, and optional fields become nullable. */
export function jsonSchemaOf(schema: z.ZodType): JsonSchema {
  const root = plainSchemaOf(schema);
  for (const node of nodesOf(root)) {
    delete node.default;
    if (node.oneOf) node.anyOf = node.oneOf;
    delete node.oneOf;
    if (!node.properties) continue;
    const required = new Set(node.required as string[] | undefined);
    const properties = node.properties as Record<string, JsonSchema>;
    for (const [name, property] of Object.entries(properties)) {
      if (!required.has(name) && !allowsNull(property)) properties[name] = { anyOf: [property, { type: "null" }] };
    }
    node.required = Object.keys(properties);
    node.additionalProperties ??= false;
  }
  return root;
}

export function isStrict(root: JsonSchema): boolean {
  return nodesOf(root).every((node) => {
    if (NOT_STRICT.some((keyword) => keyword in node)) return false;
    if (node.type !== "object") return ["type", "anyOf", "$ref"].some((keyword) => keyword in node);
    const required = new Set(node.required as string[] | undefined);
    return node.additionalProperties === false && Object.keys(node.properties ?? {}).every((key) => required.has(key));
  });
}

function allowsNull({ type, anyOf }: JsonSchema): boolean {
  return [type].flat().includes("null") || (Array.isArray(anyOf) && anyOf.some(allowsNull));
}

/** A schema and all those within it. */
function nodesOf(node: JsonSchema): JsonSchema[] {
  const named = [node.properties, node.$defs].flatMap((group) => Object.values(group ?? {}));
  const listed = [node.items, node.additionalProperties, node.anyOf, node.oneOf, node.allOf, node.prefixItems].flat();
  const children = [...named, ...listed].filter((child): child is JsonSchema => typeof child === "object");
  return [node, ...children.flatMap(nodesOf)];
}
