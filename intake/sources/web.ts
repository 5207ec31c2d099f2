import { unescape as percentDecoded } from "node:querystring";
import { extensionOf } from "../names.ts";
import { badAddress, segmentsOf, withoutSecrets } from "./addresses.ts";
import type { Source } from "./source.ts";

/** Only the formats that intake cannot tell by their first bytes, or that it unpacks by their name. */
const EXTENSIONS: [RegExp, string][] = [
  [/gzip/, "gz"],
  [/[/-]zip/, "zip"],
  [/x-tar/, "tar"],
  [/spreadsheetml/, "xlsx"],
  [/ndjson|jsonl/, "jsonl"],
  [/json/, "json"],
  [/csv/, "csv"],
];
const SCRIPT = /^(php|aspx?|jsp|cgi|\d*)$/;

function attachmentName({ headers }: Response): string | undefined {
  const disposition = headers.get("content-disposition") ?? "";
  const encoded = /filename\*\s*=\s*utf-8'[^']*'([^;]+)/i.exec(disposition)?.[1];
  const [, inQuotes, bare] = /filename\s*=\s*(?:"([^"]*)"|([^;]+))/i.exec(disposition) ?? [];
  return encoded ? percentDecoded(encoded) : (inQuotes ?? bare);
}

/** The name that a browser would save it under. A server may suggest a name, but never a folder. */
function fileName(address: string, reply: Response): string {
  const names = [attachmentName(reply), segmentsOf(address).at(-1), segmentsOf(reply.url).at(-1)]
    .map((name = "") => name.replace(/^.*[\\/]/s, "").replace(/^[.\s]+|\p{Cc}|\s+$/gu, ""))
    .filter(Boolean);
  const telling = names.find((name) => !SCRIPT.test(extensionOf(name)));
  const extension = EXTENSIONS.find(([type]) => type.test(reply.headers.get("content-type") ?? ""))?.[1];
  const name = telling ?? `${names[0]?.replace(/\.[a-z]+$/i, "") ?? "dataset"}.${extension ?? "data"}`;
  // Some servers send a .gz file as an encoding of its content, which then arrives unpacked.
  return reply.headers.get("content-encoding")?.includes("gzip") ? name.replace(/\.gz$/i, "") : name;
}

/** One file or archive at a URL. */
export const webSource: Source = {
  accepts: (address) => /^[a-z][a-z\d]+:\/\//i.test(address),
  locate(given) {
    const url = URL.parse(given);
    if (!url || !/^https?:$/.test(url.protocol))
      throw badAddress(given, "Give a path, an https:// URL, hf:owner/name or kaggle:owner/name.");
    if (url.username || url.password)
      throw badAddress(given, "A URL may not hold a password. Download the file yourself and name it.");
    url.hash = "";
    const address = withoutSecrets(url.href);
    const files = [{ request: { url }, name: (reply: Response) => fileName(url.href, reply) }];
    return { address, endpoint: url, describe: async () => ({ origin: { address, url: address }, files }) };
  },
};
