import { z } from "zod";
import { faultError, type HeldoutError, inputError } from "../../runtime/errors.ts";
import type { ErrorReply } from "./source.ts";

export const REPEAT_REMEDY = "Repeat the command later. The files that are whole are kept.";

/** What a status means on any server. */
export function refusalError({ status, message, headers }: ErrorReply, address: string, host: string): HeldoutError {
  const answer = `${host} answered ${status}${message && ` (${message})`}.`;
  if (status === 429) {
    const wait = /^\d+$/.exec(headers.get("retry-after") ?? "")?.[0];
    const remedy = `Repeat the command ${wait ? `in ${wait} s` : "later"}. Hubs allow more requests with a token.`;
    return faultError("rate-limited", `Too many requests for ${address}: ${answer}`, remedy);
  }
  if (status === 408 || status >= 500)
    return faultError("download-failed", `Cannot download ${address}: ${answer}`, REPEAT_REMEDY);
  if (status === 404 || status === 410)
    return inputError("dataset-not-found", `There is no ${address}: ${answer}`, "Check the address.");
  const remedy = "If it needs a login or its link has expired, download it yourself and name the file.";
  return inputError("download-refused", `Cannot download ${address}: ${answer}`, remedy);
}

/** Links to a preview, a login or a captive portal all end in one of these. */
export function isWebPage(start: string): boolean {
  return /^\s*(<\?xml[^>]*>\s*|<!--.*?-->\s*)*<(!doctype html|html|head|body|meta|script|title)[\s>]/is.test(start);
}

export function webPageError(host: string): HeldoutError {
  return inputError(
    "web-page",
    `${host} sent a web page in place of data.`,
    "Use the link that downloads the file itself, often called Raw. If the site or your network wants a login, download the file in a browser and name it.",
  );
}

/** The body of an API's reply. */
export async function jsonOf<Schema extends z.ZodType>(reply: Response, schema: Schema): Promise<z.output<Schema>> {
  const [text, { host }] = [await reply.text(), new URL(reply.url)];
  if (isWebPage(text)) throw webPageError(host);
  try {
    return schema.parse(JSON.parse(text));
  } catch (error) {
    const detail = error instanceof z.ZodError ? z.prettifyError(error) : "It is not JSON.";
    const remedy = "Check HF_ENDPOINT or KAGGLE_API_ENDPOINT, if set. Otherwise upgrade heldout.";
    throw faultError("unexpected-reply", `${host} sent a reply that is not the hub's. ${detail}`, remedy);
  }
}
