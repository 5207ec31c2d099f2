import { once } from "node:events";
import { type AddressInfo, isIPv6, type Socket } from "node:net";
import { createAdaptorServer, type WebSocketServerLike } from "@hono/node-server";
import type { Hono } from "hono";
import { inputError, messageOf } from "./errors.ts";
import { isLoopback } from "./model/endpoint.ts";

export interface HttpServer extends AsyncDisposable {
  /** Such as `http://127.0.0.1:8000`, with no final slash. */
  url: string;
  /** Stops listening and drops every connection. It may be called again. */
  close(): Promise<void>;
}

interface ListenOptions {
  /** 127.0.0.1 by default. */
  host?: string;
  /** 0, the default, takes any free port. */
  port?: number;
  /** Takes over the connections that the app's routes upgrade. */
  webSockets?: WebSocketServerLike;
}

/** Serves an app. On loopback, it answers only requests that no other site's page can have made. */
export async function listen(app: Pick<Hono, "fetch">, options: ListenOptions = {}): Promise<HttpServer> {
  const { host = "127.0.0.1", port = 0, webSockets } = options;
  const guarded = isLoopbackHost(host);
  const server = createAdaptorServer({
    fetch: (request, bindings) => (guarded && refusalOf(request)) || app.fetch(request, bindings),
    // The adapter would otherwise replace Request and Response for the whole of the program that imported us.
    overrideGlobalObjects: false,
    websocket: webSockets && { server: webSockets },
  });
  // closeAllConnections leaves out those that became WebSockets.
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => {
    sockets.add(socket.once("close", () => sockets.delete(socket)));
  });
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    throw cannotListen(`${inUrl(host)}:${port}`, error);
  }
  const close = () =>
    new Promise<void>((resolve) => {
      server.close(() => resolve());
      for (const socket of sockets) socket.destroy();
    });
  return {
    url: `http://${inUrl(host)}:${(server.address() as AddressInfo).port}`,
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** Whether only this machine can reach a server that listens on `host`. */
export function isLoopbackHost(host: string): boolean {
  return isLoopback(inUrl(host).toLowerCase());
}

function inUrl(host: string): string {
  return isIPv6(host) ? `[${host}]` : host;
}

/**
 * A page can reach loopback by pointing its own domain there, which Host shows, or by asking across sites, which Origin
 * shows. The port in Host is not checked, since a tunnel changes it.
 */
function refusalOf(request: Request): Response | undefined {
  const { host, hostname } = new URL(request.url);
  if (!isLoopback(hostname)) return new Response("Ask for this server as localhost or 127.0.0.1.\n", { status: 403 });
  const origin = request.headers.get("origin");
  if (origin === null || URL.parse(origin)?.host === host) return undefined;
  return new Response("Requests from other sites are refused.\n", { status: 403 });
}

function cannotListen(address: string, error: unknown): Error {
  if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") {
    const remedy = "Choose another with --port, or give --port 0 for any that is free.";
    return inputError("port-in-use", `Another program is listening on ${address}.`, remedy, error);
  }
  const remedy = "Give --host an address of this machine, and --port a number from 1024 to 65535.";
  return inputError("cannot-listen", `Cannot listen on ${address}: ${messageOf(error)}`, remedy, error);
}
