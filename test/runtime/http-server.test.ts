import { once } from "node:events";
import { upgradeWebSocket } from "@hono/node-server";
import { Hono } from "hono";
import { request } from "undici";
import { expect, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { isLoopbackHost, listen } from "../../runtime/http-server.ts";

const app = new Hono()
  .get("/", (context) => context.text("hello"))
  .get(
    "/ws",
    upgradeWebSocket(() => ({ onOpen: (_, socket) => socket.send("hello") })),
  )
  .get("*", (context) => context.text(context.req.url.replace(/^.*?:\d+/, "")));

test("serves on a free port until closed, and leaves the globals alone", async () => {
  const before = globalThis.Response;
  const server = await listen(app);
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\da-f]{48}\/$/);
  expect(await (await fetch(server.url)).text()).toBe("hello");
  expect(globalThis.Response).toBe(before);
  await server.close();
  await server.close();
  await expect(fetch(server.url)).rejects.toThrow();
});

test("lets in only the address that it gave, however a route is added to that", async () => {
  await using server = await listen(app, { publicPaths: ["/health"] });
  await using other = await listen(app);
  const { origin, pathname } = new URL(server.url);
  for (const address of [`${server.url}a?b`, `${server.url}/a?b`, new URL("a?b", server.url)]) {
    const reply = await fetch(address);
    expect([await reply.text(), reply.headers.has("set-cookie")]).toEqual(["/a?b", false]);
  }
  expect((await fetch(server.url.slice(0, -1))).url).toBe(server.url);
  expect((await fetch(`${origin}/health`)).status).toBe(200);
  for (const path of ["/", "/a", "//a", `${pathname.slice(0, -2)}/`, `/a${pathname}`, new URL(other.url).pathname]) {
    const reply = await fetch(origin + path);
    expect([reply.status, await reply.json()], path).toMatchObject([401, { code: "bad-token" }]);
  }
});

test("wants the secret of a WebSocket too", async () => {
  await using server = await listen(app, { webSockets: new WebSocketServer({ noServer: true }) });
  const firstMessage = async (url: string) => String(await once(new WebSocket(url.replace("http", "ws")), "message"));
  expect(await firstMessage(`${server.url}ws`)).toContain("hello");
  await expect(firstMessage(`${new URL(server.url).origin}/ws`)).rejects.toThrow("401");
});

test("keeps a user's own token out of its address, and takes it in a header or in the path", async () => {
  const token = "a/token+of?my%own";
  await using server = await listen(app, { token });
  expect(server.url).toBe(new URL(server.url).origin);
  const replies = await Promise.all([
    fetch(`${server.url}/a`),
    fetch(`${server.url}/a`, { headers: { authorization: `Bearer ${token}` } }),
    fetch(`${server.url}/${encodeURIComponent(token)}/a`),
  ]);
  expect(replies.map(({ status }) => status)).toEqual([401, 200, 200]);
});

test("names a port that is in use or out of range", async () => {
  await using server = await listen(app);
  const port = Number(new URL(server.url).port);
  await expect(listen(app, { port })).rejects.toMatchObject({
    code: "port-in-use",
    message: `Another program is listening on 127.0.0.1:${port}.`,
  });
  await expect(listen(app, { port: 70_000 })).rejects.toMatchObject({ code: "cannot-listen", kind: "input" });
});

test.each([
  [{ host: "localhost:9" }, 200],
  [{ host: "localhost:9", origin: "http://localhost:9" }, 200],
  [{ host: "elsewhere.test" }, 403],
  [{ host: "127.0.0.1.elsewhere.test" }, 403],
  [{ origin: "https://elsewhere.test" }, 403],
  [{ host: "localhost:9", origin: "http://localhost:10" }, 403],
  [{ origin: "null" }, 403],
])("answers the headers %j with %i", async (headers, status) => {
  await using server = await listen(app);
  const reply = await request(server.url, { headers });
  await reply.body.dump();
  expect(reply.statusCode).toBe(status);
});

test("tells loopback from the addresses that others can reach", () => {
  expect(["127.0.0.1", "LocalHost", "::1"].map(isLoopbackHost)).toEqual([true, true, true]);
  expect(["0.0.0.0", "::", "", "127.example.test"].map(isLoopbackHost)).toEqual([false, false, false, false]);
});
