import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createSecureServer } from "node:http2";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { worker } from "../../api/worker.ts";
import { openCluster } from "../../cluster/client.ts";
import { connectionTo } from "../../cluster/connection.ts";
import { tempFolder } from "../support/folders.ts";

const API_KEY = "made-up-key";
const folder = await tempFolder();
const at = (name: string) => join(folder, name);
const openssl = execa({ cwd: folder });
const NEW_KEY = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2".split(" ");
await openssl`openssl ${NEW_KEY} -subj /CN=authority -keyout ca.key -out ca.pem`;
for (const name of ["server", "client"]) {
  const extensions = ["-addext", `subjectAltName=DNS:${name}.invalid`, "-addext", "basicConstraints=CA:FALSE"];
  await openssl`openssl ${NEW_KEY} -subj /CN=${name} ${extensions} -CA ca.pem -CAkey ca.key -keyout ${name}.key -out ${name}.pem`;
}
const pem = (name: string) => readFile(at(name), "utf8");
const FLAGS = {
  tlsCaPath: at("ca.pem"),
  tlsCertPath: at("client.pem"),
  tlsKeyPath: at("client.key"),
  tlsServerName: "server.invalid",
};

afterEach(() => void vi.unstubAllEnvs());

/** Wants a client certificate and an API key, and answers every gRPC call with an empty message. */
async function startSecuredServer() {
  const [ca, cert, key] = await Promise.all(["ca.pem", "server.pem", "server.key"].map(pem));
  const admitted: string[] = [];
  const server = createSecureServer({ ca, cert, key, requestCert: true }).on("stream", (stream, headers) => {
    const isAllowed = headers.authorization === `Bearer ${API_KEY}`;
    if (isAllowed) admitted.push(String(headers[":path"]));
    stream.respond({ ":status": 200, "content-type": "application/grpc" }, { waitForTrailers: true });
    stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": isAllowed ? "0" : "16" }));
    stream.resume().end(isAllowed ? Buffer.alloc(5) : undefined);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { address: `127.0.0.1:${(server.address() as AddressInfo).port}`, admitted };
}

test("a command joins a server that wants mutual TLS and an API key", async () => {
  const { address, admitted } = await startSecuredServer();
  vi.stubEnv("TEMPORAL_API_KEY", "wrong");
  await expect(openCluster(address, FLAGS)).rejects.toMatchObject({ code: "temporal-unreachable" });
  vi.stubEnv("TEMPORAL_API_KEY", API_KEY);
  await using _cluster = await openCluster(address, FLAGS);
  expect(admitted).toEqual([expect.stringContaining("GetSystemInfo")]);
});

test("a worker joins it by Temporal's variables", async () => {
  const { address, admitted } = await startSecuredServer();
  vi.stubEnv("TEMPORAL_API_KEY", API_KEY)
    .stubEnv("TEMPORAL_TLS_SERVER_CA_CERT_PATH", at("ca.pem"))
    .stubEnv("TEMPORAL_TLS_CERT", at("client.pem"))
    .stubEnv("TEMPORAL_TLS_CLIENT_KEY_DATA", await pem("client.key"))
    .stubEnv("TEMPORAL_TLS_SERVER_NAME", "server.invalid");
  // Python is looked for once the worker has connected, so its absence ends the worker there.
  await expect(worker(address, { python: at("missing") })).rejects.toMatchObject({ code: "python-unusable" });
  expect(admitted).toEqual([expect.stringContaining("GetSystemInfo")]);
});

test.each([
  [{}, {}, false],
  [{ tls: true }, {}, true],
  [{}, { TEMPORAL_TLS: "yes" }, true],
  [{}, { TEMPORAL_API_KEY: API_KEY }, true],
  [{}, { TEMPORAL_API_KEY: API_KEY, TEMPORAL_TLS: "false" }, false],
  [{ tlsServerName: "server.invalid" }, {}, true],
])("with %j and %j, TLS is %s", (options, env, isOn) => {
  expect(Boolean(connectionTo("host:7233", options, env).settings.tls)).toBe(isOn);
});

test.each([{ tlsCertPath: at("client.pem") }, { tlsCaPath: at("missing") }])(
  "an unusable setting is named (%#)",
  (options) => {
    expect(() => connectionTo("host:7233", options, {})).toThrow(expect.objectContaining({ code: "bad-tls-setting" }));
  },
);
