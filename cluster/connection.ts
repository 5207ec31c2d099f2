import { readFileSync } from "node:fs";
import { faultError, type HeldoutError, inputError, messageOf } from "../runtime/errors.ts";
import type { Environment } from "../runtime/model/endpoint.ts";

/**
 * How to reach a Temporal server, by the names of its own CLI's flags. Each defaults to Temporal's variable. The API key
 * comes only from `TEMPORAL_API_KEY`, since other users can read a command line.
 */
export interface ConnectionOptions {
  /** Default: `default`. */
  namespace?: string;
  /** Default: true with an API key or any other TLS setting. */
  tls?: boolean;
  /** The certificate of the authority that signed the server's. */
  tlsCaPath?: string;
  /** This machine's own certificate, for mutual TLS. */
  tlsCertPath?: string;
  tlsKeyPath?: string;
  /** The name that the server's certificate must have, if that is not its address. */
  tlsServerName?: string;
}

/** What the client's connection and the worker's both take, and the namespace. */
export function connectionTo(address: string, options: ConnectionOptions, env: Environment = process.env) {
  /** Temporal's CLI also has a short name for each path's variable. */
  function pem(given: string | undefined, name: string, shortName: string): Buffer | undefined {
    const path = given ?? (env[`TEMPORAL_TLS_${name}_PATH`] || env[`TEMPORAL_TLS_${shortName}`]);
    if (path) return readPem(path);
    const data = env[`TEMPORAL_TLS_${name}_DATA`] || env[`TEMPORAL_TLS_${shortName}_DATA`];
    return data ? Buffer.from(data) : undefined;
  }
  const crt = pem(options.tlsCertPath, "CLIENT_CERT", "CERT");
  const key = pem(options.tlsKeyPath, "CLIENT_KEY", "KEY");
  if (!crt !== !key) {
    const remedy = "Give both --tls-cert-path and --tls-key-path.";
    throw inputError("bad-tls-setting", "A client certificate and its key go together.", remedy);
  }
  const tls = {
    serverRootCACertificate: pem(options.tlsCaPath, "SERVER_CA_CERT", "CA"),
    serverNameOverride: options.tlsServerName ?? (env.TEMPORAL_TLS_SERVER_NAME || undefined),
    clientCertPair: crt && key && { crt, key },
  };
  const apiKey = env.TEMPORAL_API_KEY?.trim() || undefined;
  const implied = apiKey !== undefined || Object.values(tls).some(Boolean);
  // Only a plain no turns TLS off, so that a misspelt yes does not.
  const usesTls = options.tls ?? (env.TEMPORAL_TLS ? !/^(false|0)$/i.test(env.TEMPORAL_TLS) : implied);
  return {
    settings: { address, apiKey, tls: usesTls && tls },
    namespace: options.namespace ?? (env.TEMPORAL_NAMESPACE || "default"),
  };
}

function readPem(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw inputError("bad-tls-setting", `Cannot read ${path}: ${messageOf(error)}`, "Name a PEM file.", error);
  }
}

export function unreachable(address: string, error: unknown): HeldoutError {
  const message = `Cannot reach Temporal at ${address}: ${messageOf(error)}`;
  const remedy =
    "Check the host:port, and that the server is up. A secured one needs the --tls flags or TEMPORAL_API_KEY.";
  return faultError("temporal-unreachable", message, remedy, error);
}
