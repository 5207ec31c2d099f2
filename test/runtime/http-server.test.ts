import { Hono } from "hono";
import { request } from "undici";
import { expect, test } from "vitest";
import { isLoopbackHost, listen } from "../../runtime/http-server.ts";

const app = new Hono().get("/", (context) => context.text("hello"));

test("serves on a free port until closed, and leaves the globals alone", async () => {
  const before = globalThis.Response;
  const server = await listen(app);
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(await (await fetch(server.url)).text()).toBe("hello");
  expect(globalThis.Response).toBe(before);
  await server.close();
  await server.close();
  await expect(fetch(server.url)).rejects.toThrow();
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
