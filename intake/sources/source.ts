import type { HeldoutError } from "../../runtime/errors.ts";
import type { Environment } from "../../runtime/model/endpoint.ts";
import type { Skipped } from "../readers/reader.ts";
import type { Description } from "./record.ts";

/** A kind of place that datasets are downloaded from. */
export interface Source {
  /** Whether an address is meant for this source, well formed or not. */
  accepts(address: string): boolean;
  /** Reads an address, without touching the network. */
  locate(address: string, env: Environment): Remote;
}

/** One dataset of a source. */
export interface Remote {
  /** The address in its one spelling. */
  address: string;
  /** Where requests go. With `address`, it is the key in the cache. */
  endpoint: URL;
  /** Called only if there is something to ask. `http` sends no credential yet, and is for renewing a login. */
  credential?(http: Http): Promise<Credential | undefined>;
  /** For an API that may report an error in the JSON of a 200: the status that it means. */
  statusIn?(body: unknown): number | undefined;
  /** Turns an error reply into an error with a remedy, where the source knows what it means. */
  explain?(refusal: ErrorReply, credential?: Credential): HeldoutError | undefined;
  /** Finds out all that can be known before any data is downloaded. */
  describe(http: Http): Promise<DownloadPlan>;
}

export interface Credential {
  /** The variable or file that held it. */
  place: string;
  authorization: string;
  /** The strings to remove from a server's error messages, in case it quotes them. */
  secrets: string[];
}

export interface ErrorReply {
  status: number;
  headers: Headers;
  /** The server's own words, less any secret. */
  message: string;
}

export interface HttpRequest {
  url: URL;
  /** Makes it a POST. */
  json?: object;
  /** A secret in `json`. Such a request follows no redirect. */
  secret?: string;
}

export interface Http {
  /** Gives `read` a successful reply. Both are repeated after a failure that may pass. */
  send<Result>(request: HttpRequest, read: (reply: Response) => Promise<Result>): Promise<Result>;
}

export interface DownloadPlan {
  /** Default: the name of its one file. */
  name?: string;
  /** As in `Origin`. Where there are no revisions, the hash of the one file stands in. */
  origin: { address: string; url: string; revision?: string };
  description?: Description;
  files: RemoteFile[];
  /** Whether the one file is an archive that only carries the dataset's files. */
  isBundle?: boolean;
  /** The size of all the data, as listed. */
  bytes?: number;
  skipped?: Skipped[];
}

export interface RemoteFile {
  request: HttpRequest;
  /** Its path within the dataset. */
  name: string | ((reply: Response) => string);
  bytes?: number;
  sha256?: string;
}
