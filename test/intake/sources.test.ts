import { readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { readDataset } from "../../intake/dataset.ts";
import { checkDestination } from "../../intake/sources/http.ts";
import { sourceFor } from "../../intake/sources/index.ts";
import { readList } from "../../intake/sources/list.ts";
import { readRecord } from "../../intake/sources/record.ts";
import { listFiles, sha256 } from "../../runtime/files.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { KAGGLE_KEY, REFRESH_TOKEN, type Repo, startHubs, TOKEN } from "./hubs.ts";
import { refusal, zipOf } from "./support.ts";

const TABLE = "width,kind\n1,a\n2,b\n";
const PAGE = "\n<!DOCTYPE html>\n<html><body>Sign in, please</body></html>";
const NOW = { "retry-after": "0" };

const read = async (path: string) => readDataset(path, { workFolder: await tempFolder() });
const filesIn = async (path: string) => (await listFiles(path)).filter((name) => !name.startsWith("."));
const repoOf = (files: Repo["commits"][string], more: Partial<Repo> = {}) => ({
  "ann/leaves": { commits: { c1: files }, ...more },
});
const paths = ({ seen }: { seen: { path: string }[] }) => seen.map(({ path }) => path).join("\n");

describe("addresses", () => {
  test.each([
    ["hf:ann/leaves/en@refs/convert/parquet", "hf:ann/leaves/en@refs/convert/parquet"],
    ["https://huggingface.co/datasets/ann/leaves/?library=pandas#use", "hf:ann/leaves"],
    ["hf.co/datasets/ann/leaves/viewer/en/train?row=3", "hf:ann/leaves/en"],
    [
      "https://huggingface.co/datasets/ann/leaves/tree/refs%2Fconvert%2Fparquet/en",
      "hf:ann/leaves/en@refs/convert/parquet",
    ],
    ["https://huggingface.co/datasets/ann/leaves/blob/v2/raw/all%20rows.csv", "hf:ann/leaves/raw/all rows.csv@v2"],
    ["https://huggingface.co/datasets/ann/leaves/discussions/4", "hf:ann/leaves"],
    ["hf://datasets/ann/leaves@v2/data/train.csv", "hf:ann/leaves/data/train.csv@v2"],
    ["kaggle:ann/leaves/versions/3", "kaggle:ann/leaves@3"],
    ["https://www.kaggle.com/datasets/ann/leaves/data?select=a.csv", "kaggle:ann/leaves"],
    ["https://www.kaggle.com/datasets/ann/leaves/versions/3/data", "kaggle:ann/leaves@3"],
    ["kaggle.com/ann/leaves", "kaggle:ann/leaves"],
  ])("%s is %s", (given, address) => {
    expect(sourceFor(given)?.locate(given, {}).address).toBe(address);
  });

  test.each([
    "hf:leaves",
    "hf:../leaves",
    "hf:ann/leaves@..",
    "kaggle:ann/leaves@latest",
    "kaggle.com/competitions/leaves",
    "s3://b/a.csv",
  ])("%s is refused", (given) => {
    expect(() => sourceFor(given)?.locate(given, {})).toThrow(/is not the address of a dataset/);
  });

  test("a list is read as editors save it, with paths relative to it", async () => {
    const lines =
      '\uFEFF# mine\r\n\r\n a #1.csv \r\n"b c.csv" # quoted\r\nhf:ann/leaves  # hub\r\nhttps://data.invalid/a.csv#top';
    const folder = await writeFiles(await tempFolder(), {
      "utf8.txt": lines,
      "utf16.txt": Buffer.from(lines, "utf16le"),
      "none.txt": "# x\n",
    });
    const expected = [
      join(folder, "a #1.csv"),
      join(folder, "b c.csv"),
      "hf:ann/leaves",
      "https://data.invalid/a.csv#top",
    ];
    expect(await readList(join(folder, "utf8.txt"))).toEqual(expected);
    expect(await readList(join(folder, "utf16.txt"))).toEqual(expected);
    expect(await refusal(readList(join(folder, "none.txt")))).toMatch(/^no-dataset/);
  });
});

describe("Hugging Face", () => {
  test("gives the default config's files from every page, with the card, the licence and the commit", async () => {
    const card =
      "---\nlicense: mit\n---\n# Card\n<!-- Fill in -->\nLeaves by width.\n\n- **Credit:** [More Information Needed]\n";
    const names = { class_label: { names: { 0: "oak", 1: "ash" } } };
    const cardData = {
      pretty_name: "Leaf widths",
      license: ["mit"],
      configs: [
        { config_name: "old", data_files: "old/*" },
        {
          config_name: "new",
          default: true,
          data_files: [
            { split: "train", path: "new/train*" },
            { split: "test", path: ["new/test #1.csv"] },
          ],
        },
      ],
      dataset_info: [
        {
          config_name: "new",
          features: [
            { name: "width", dtype: "int64" },
            { name: "kind", dtype: names },
          ],
        },
      ],
    };
    const files = {
      ".gitattributes": "",
      "README.md": card,
      "old/a.csv": TABLE,
      "new/train.csv": "width,kind\n5,0\n6,1\n",
      "new/test #1.csv": "width,kind\n7,1\n",
    };
    const { get, events } = await startHubs({ repos: repoOf(files, { cardData }) });
    const dataset = await read(await get("hf:ann/leaves"));
    const url = "https://huggingface.co/datasets/ann/leaves";
    expect(dataset).toMatchObject({ name: "leaves", origin: { address: "hf:ann/leaves@c1", url, revision: "c1" } });
    expect(dataset.card).toEqual({
      file: url,
      text: "# Card\n\nLeaves by width.",
      title: "Leaf widths",
      licence: "mit",
      credit: "ann, on Hugging Face",
    });
    expect(dataset.tables[0]?.columns[1]?.top).toEqual([
      { value: "ash", count: 2 },
      { value: "oak", count: 1 },
    ]);
    expect(events.at(0)).toMatchObject({ type: "download-started", files: 2, totalBytes: 34 });
    expect(events.at(-2)).toMatchObject({ type: "download-progress", bytes: 34 });
    expect(await read(await get("hf:ann/leaves/old"))).toMatchObject({
      name: "leaves-old",
      tables: [{ sources: ["old/a.csv"] }],
    });
  });

  test("takes a folder or a file, and one format of each table", async () => {
    const files = {
      "csv/train.csv": TABLE,
      "data/train-00000-of-00001.parquet": "P",
      "teams.csv": TABLE,
      "load.py": "",
      "dataset_infos.json": "{}",
    };
    const { get } = await startHubs({ repos: repoOf(files) });
    expect(await filesIn(await get("hf:ann/leaves"))).toEqual(["data/train-00000-of-00001.parquet", "teams.csv"]);
    expect(await filesIn(await get("hf:ann/leaves/csv"))).toEqual(["csv/train.csv"]);
    expect(await filesIn(await get("hf:ann/leaves/teams.csv"))).toEqual(["teams.csv"]);
  });

  test("reads the hub's Parquet copy in place of a loading script, with the card, and pins both commits", async () => {
    const converted = {
      ".gitattributes": "*",
      "en/test/0000.parquet": "a",
      "en/partial-train/0000.parquet": "b",
      "fr/train/0000.parquet": "c",
    };
    const repos = repoOf({ "leaves.py": "", "README.md": "Of leaves." }, { converted, cardData: { license: "mit" } });
    const { get } = await startHubs({ repos });
    expect(await refusal(get("hf:ann/leaves"))).toMatch(/^config-needed.*en.*fr/);
    expect(await refusal(get("hf:ann/leaves/de"))).toMatch(/^part-not-found.*en.*fr/);
    // The copy is of the latest commit, so it cannot stand for one that is named.
    expect(await refusal(get("hf:ann/leaves@c1"))).toMatch(/^no-data-files/);

    const path = await get("hf:ann/leaves/en", { licences: ["mit"] });
    expect(await filesIn(path)).toEqual(["en/test/0000.parquet", "en/train/0000.parquet"]);
    const record = await readRecord(path);
    expect(record).toMatchObject({
      origin: { address: "hf:ann/leaves/en@c1+cf" },
      description: { text: "Of leaves.", licence: "mit" },
      skipped: [{ file: "the rest of en/train", reason: expect.stringContaining("first 5 GB") }],
    });
    repos["ann/leaves"].commits.c2 = { "leaves.py": "", "README.md": "Rewritten." };
    expect(await readRecord(await get("hf:ann/leaves/en@c1+cf", { cache: await tempFolder() }))).toEqual(record);
  });

  test("names the cause and the remedy of each refusal", async () => {
    const commits = { c1: { "README.md": "Leaves", "a.csv": TABLE } };
    const configs = [{ config_name: "en" }, { config_name: 2020 }];
    const { get } = await startHubs({
      repos: {
        "ann/gated": { commits, access: "gated" },
        "ann/private": { commits, access: "private" },
        "ann/many": { commits, cardData: { configs } },
        "ann/script": { commits: { c1: { "script.py": "", LICENSE: "MIT" } } },
      },
    });
    expect(await refusal(get("hf:ann/gated"))).toMatch(/^dataset-gated.*Ask for access.*HF_TOKEN/);
    expect(await refusal(get("hf:ann/private"))).toMatch(/^dataset-not-found.*private.*HF_TOKEN/);
    expect(await refusal(get("hf:ann/none", { env: { HF_TOKEN: TOKEN } }))).toMatch(/^dataset-not-found/);
    expect(await refusal(get("hf:ann/many@v9"))).toMatch(/^revision-not-found.*"v9"/);
    expect(await refusal(get("hf:ann/many"))).toMatch(/^config-needed.*en, 2020.*hf:ann\/many\/en/);
    expect(await refusal(get("hf:ann/many/fr"))).toMatch(/^part-not-found.*en, 2020, a.csv/);
    expect(await refusal(get("hf:ann/script"))).toMatch(/^no-data-files.*Parquet copy/);
    for (const name of ["gated", "private"])
      expect(await filesIn(await get(`hf:ann/${name}`, { env: { HF_TOKEN: TOKEN } }))).toEqual(["a.csv"]);
  });

  test.each(["a/../../../out.csv", "/out.csv", "a\\..\\..\\out.csv"])("never writes %s", async (name) => {
    const { get, home } = await startHubs({ repos: repoOf({ [name]: TABLE }) });
    expect(await refusal(get("hf:ann/leaves"))).toMatch(/^unsafe-file-name/);
    expect((await listFiles(home)).join()).not.toContain("out.csv");
  });
});

describe("Kaggle", () => {
  const facts = {
    title: "Leaves",
    description: "Widths of leaves.",
    licenseName: "CC0: Public Domain",
    ownerName: "Ann",
  };
  const kaggle = {
    "ann/leaf-widths": { facts, versions: [{ "old.csv": TABLE }, { "new.csv": TABLE, "README.md": "In mm." }] },
  };

  test("gives the latest or a named version, with its description and licence", async () => {
    const { get } = await startHubs({ kaggle });
    expect(await read(await get("kaggle:ann/leaf-widths"))).toMatchObject({
      name: "leaf-widths",
      origin: {
        address: "kaggle:ann/leaf-widths@2",
        url: "https://www.kaggle.com/datasets/ann/leaf-widths",
        revision: "2",
      },
      card: {
        text: "Widths of leaves.\n\nIn mm.",
        title: "Leaves",
        licence: "CC0: Public Domain",
        credit: "Ann, on Kaggle",
      },
      tables: [{ sources: ["new.csv"], rows: 2 }],
    });
    expect(await filesIn(await get("kaggle:ann/leaf-widths@1"))).toEqual(["old.csv"]);
  });

  test("reports what is missing, also in the body of a 200, and an archive that leads outside", async () => {
    const { get, hub } = await startHubs({ kaggle: { ...kaggle, "ann/bad": { versions: [{ "../out.csv": TABLE }] } } });
    expect(await refusal(get("kaggle:ann/none"))).toMatch(/^dataset-not-found.*KAGGLE_API_TOKEN/);
    expect(await refusal(get("kaggle:ann/leaf-widths@7"))).toMatch(/^dataset-not-found.*@7/);
    hub.next.push([/Download/, { json: { code: 403, message: "Consent is needed" } }]);
    expect(await refusal(get("kaggle:ann/leaf-widths"))).toMatch(/^dataset-not-found.*consent/);
    expect(await refusal(get("kaggle:ann/bad"))).toMatch(/^unreadable-archive/);
  });
});

describe("Kaggle's OAuth login", () => {
  async function loggedIn(refreshToken: string, accessToken: string, hoursLeft: number) {
    const versions = [{ "rows.csv": TABLE }];
    const hubs = await startHubs({ kaggle: { "ann/mine": { versions, isPrivate: true }, "ann/open": { versions } } });
    const expiry = new Date(Date.now() + hoursLeft * 3_600_000).toISOString().replace("Z", "000+00:00");
    const login = { refresh_token: refreshToken, access_token: accessToken, access_token_expiration: expiry };
    await writeFiles(hubs.home, { ".kaggle/credentials.json": JSON.stringify(login) });
    return hubs;
  }

  test.each([
    [TOKEN, 6, false],
    ["stale", -1, true],
    ["stale", 0.1, true],
    ["", 6, true],
  ])("with the access token %j and %d hours left is renewed: %s", async (token, hours, renewed) => {
    const { get, hub } = await loggedIn(REFRESH_TOKEN, token, hours);
    expect(await filesIn(await get("kaggle:ann/mine"))).toEqual(["rows.csv"]);
    expect(paths(hub).includes("GenerateAccessToken")).toBe(renewed);
  });

  test("once revoked still leaves public datasets", async () => {
    const { get } = await loggedIn("revoked", "stale", -1);
    expect(await filesIn(await get("kaggle:ann/open"))).toEqual(["rows.csv"]);
    expect(await refusal(get("kaggle:ann/mine"))).toMatch(/^dataset-not-found.*kaggle auth login/);
  });

  test("has a refresh token that follows no redirect, and is never quoted", async () => {
    const { get, hub, store } = await loggedIn(REFRESH_TOKEN, "", -1);
    hub.next.push([/Generate/, { status: 307, headers: { location: `${store.url}/login` } }]);
    await refusal(get("kaggle:ann/mine"));
    expect(store.seen).toEqual([]);
    hub.next.push([/Generate/, { status: 500, json: { message: `Cannot read ${REFRESH_TOKEN}` } }]);
    await expect(get("kaggle:ann/mine")).rejects.toThrow("Cannot read [hidden]");
  });
});

describe("a URL", () => {
  test("is named as a browser would save it, and known by its hash", async () => {
    const { get, store } = await startHubs({
      files: {
        "red wine.csv": { body: TABLE, headers: { "content-type": "text/html" } },
        "get.php": { body: TABLE, headers: { "content-disposition": 'attachment; filename="../../.leaves.csv"' } },
        "packed.csv.gz": { body: gzipSync(TABLE), headers: { "content-encoding": "gzip" } },
        "12": { status: 302, headers: { location: "/red%20wine.csv" } },
        bundle: {
          body: zipOf({ "a.csv": TABLE, "README.md": "Licence: MIT" }),
          headers: { "content-type": "application/zip" },
        },
      },
    });
    const url = `${store.url}/red%20wine.csv`;
    expect(await read(await get(url))).toMatchObject({ name: "red-wine", origin: { url, revision: sha256(TABLE) } });
    expect(await filesIn(await get(`${store.url}/get.php?id=1`))).toEqual(["leaves.csv"]);
    expect(await readFile(join(await get(`${store.url}/packed.csv.gz`), "packed.csv"), "utf8")).toBe(TABLE);
    expect(await filesIn(await get(`${store.url}/12`))).toEqual(["red wine.csv"]);
    expect(await read(await get(`${store.url}/bundle`))).toMatchObject({ name: "bundle", card: { licence: "MIT" } });
  });

  test("is refused if it gives anything but data", async () => {
    const { get, store, hub } = await startHubs({
      files: {
        "page.csv": { body: PAGE },
        "pointer.csv": { body: "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n" },
        "loop.csv": { status: 302, headers: { location: "loop.csv" } },
        "part.csv": { status: 206, body: TABLE },
        "login.csv": { status: 403, body: PAGE },
      },
    });
    const codes = {
      page: "web-page",
      pointer: "lfs-pointer",
      loop: "redirect-loop",
      part: "download-refused",
      login: "download-refused",
      none: "dataset-not-found",
    };
    for (const [name, code] of Object.entries(codes))
      await expect(get(`${store.url}/${name}.csv`)).rejects.toMatchObject({ code });
    hub.next.push([/revision/, { body: PAGE }]);
    await expect(get("hf:ann/leaves")).rejects.toMatchObject({ code: "web-page" });
  });
});

describe("the cache", () => {
  test("answers with no request until it is told to refresh, and keeps every revision", async () => {
    const repos = repoOf({ "a.csv": TABLE });
    const { get, hub } = await startHubs({ repos });
    const [first, twin] = await Promise.all([get("hf:ann/leaves"), get("hf:ann/leaves")]);
    expect([twin, await get("hf:ann/leaves", { refresh: true })]).toEqual([first, first]);
    expect(paths(hub).match(/a\.csv/g)).toHaveLength(1);

    Object.assign(repos["ann/leaves"].commits, { c2: { "b.csv": TABLE } });
    hub.seen.length = 0;
    expect([await get("https://huggingface.co/datasets/ann/leaves"), await get("hf:ann/leaves@c1")]).toEqual([
      first,
      first,
    ]);
    expect(hub.seen).toEqual([]);
    expect(await filesIn(await get("hf:ann/leaves", { refresh: true }))).toEqual(["b.csv"]);
    expect(await filesIn(first)).toEqual(["a.csv"]);
  });

  test("downloads again a copy that has lost a file", async () => {
    const { get } = await startHubs({ repos: repoOf({ "a.csv": TABLE, "b.csv": TABLE }) });
    await rm(join(await get("hf:ann/leaves"), "b.csv"));
    expect(await filesIn(await get("hf:ann/leaves"))).toEqual(["a.csv", "b.csv"]);
  });

  test.each([
    ["is cut off", { body: "PAR", end: "cut" }],
    ["is cut off short of its length", { body: "PAR", end: "cut", headers: { "content-length": "8" } }],
    ["stalls", { body: "PAR", end: "stall" }],
    ["is short", { body: "PAR" }],
    ["is corrupt", { body: "PAR1PAR2" }],
  ] as const)("never holds a file that %s, and keeps the others for the next try", async (_, reply) => {
    const { get, hub, store, cache } = await startHubs({ repos: repoOf({ "a.csv": TABLE, "b.parquet": "PAR1PAR1" }) });
    store.next.push([/b\.parquet/, reply]);
    await expect(
      get("hf:ann/leaves", { silentSeconds: "end" in reply && reply.end === "stall" ? 2 : 60 }),
    ).rejects.toMatchObject({ kind: "fault", code: "download-failed" });
    expect(await readdir(cache)).toEqual([".addresses"]);
    expect(await readFile(join(await get("hf:ann/leaves"), "b.parquet"), "utf8")).toBe("PAR1PAR1");
    expect(paths(hub).match(/a\.csv/g)).toHaveLength(1);
  });

  test("never holds a download that was interrupted, or that fails its store's checksum", async () => {
    const { get, store } = await startHubs({ files: { "a.csv": { body: TABLE } } });
    const url = `${store.url}/a.csv`;
    const stop = new AbortController();
    store.next.push(
      [/a/, { body: "width,kind\n1,a\n", end: "stall" }],
      [/a/, { body: TABLE, headers: { "x-goog-hash": "md5=AAAA" } }],
    );
    const onEvent = ({ type }: { type: string }) => type === "download-progress" && stop.abort();
    await expect(get(url, { signal: stop.signal, onEvent })).rejects.toMatchObject({ name: "AbortError" });
    await expect(get(url)).rejects.toThrow(/checksum/);
    expect(await readFile(join(await get(url), "a.csv"), "utf8")).toBe(TABLE);
  });
});

describe("limits", () => {
  test("a busy server is asked again when it says, and a long wait is the user's", async () => {
    const { get, hub, events } = await startHubs({ repos: repoOf({ "a.csv": TABLE }) });
    const limited = (seconds: number) => ({ status: 429, headers: { ratelimit: `"api";r=0;t=${seconds}` } });
    hub.next.push([/revision/, limited(900)], [/tree/, limited(0)], [/a\.csv/, { status: 503, headers: NOW }]);
    await expect(get("hf:ann/leaves", { retries: 3 })).rejects.toMatchObject({
      code: "rate-limited",
      remedy: expect.stringContaining("in 900 s"),
    });
    expect(await filesIn(await get("hf:ann/leaves", { retries: 3 }))).toEqual(["a.csv"]);
    expect(events.filter(({ type }) => type === "download-retry")).toMatchObject([
      { waitSeconds: 0 },
      { waitSeconds: 0 },
    ]);
  });

  test("the cap holds against listed sizes, announced sizes and the stream itself", async () => {
    const big = "1,2\n".repeat(500);
    const { get, hub, store } = await startHubs({
      repos: repoOf({ "a.csv": big, "b.csv": big }),
      kaggle: { "ann/leaves": { versions: [{ "a.csv": big + big }] } },
      files: {
        "told.csv": { body: "1", end: "stall", headers: { "content-length": "4000" } },
        "endless.csv": { body: big + big, end: "stall" },
      },
    });
    for (const address of ["hf:ann/leaves", "kaggle:ann/leaves", `${store.url}/told.csv`, `${store.url}/endless.csv`])
      expect(await refusal(get(address, { maxDownloadBytes: 3999 }))).toMatch(/^download-too-large.*4,000 bytes/);
    expect(paths(hub)).not.toMatch(/resolve|Download/);
    expect(await filesIn(await get("hf:ann/leaves", { maxDownloadBytes: 4000 }))).toHaveLength(2);
  });

  test("the allow-list holds before a download, after one, and for a local card", async () => {
    const { get, hub, store, home } = await startHubs({
      repos: repoOf({ "a.csv": TABLE }, { cardData: { license: "cc-by-nc-4.0" } }),
      files: { "a.zip": { body: zipOf({ "a.csv": TABLE, LICENSE: "GNU GENERAL PUBLIC LICENSE" }) } },
    });
    const licences = ["CC BY 4.0", "mit"];
    expect(await refusal(get("hf:ann/leaves", { licences }))).toMatch(
      /^licence-not-allowed.*add --licence cc-by-nc-4.0/,
    );
    expect(await refusal(get(`${store.url}/a.zip`, { licences }))).toMatch(/states no licence.*add --licence unknown/);
    expect(paths(hub) + paths(store)).not.toMatch(/a\.(csv|zip)/);
    await get("hf:ann/leaves");
    expect(await refusal(get("hf:ann/leaves", { licences }))).toMatch(/^licence-not-allowed/);
    expect(await refusal(get(`${store.url}/a.zip`, { licences: ["unknown"] }))).toMatch(/add --licence gpl/);

    await writeFiles(home, {
      "open/a.csv": TABLE,
      "open/README.md": "Licence: MIT",
      "both/a.csv": TABLE,
      "both/README.md": "---\nlicense:\n- mit\n- openrail\n---\n",
    });
    expect(await get(join(home, "open/a.csv"), { licences })).toBe(join(home, "open/a.csv"));
    expect(await refusal(get(join(home, "both"), { licences }))).toMatch(/add --licence openrail\./);
  });
});

describe("credentials and hosts", () => {
  const content = () => ({
    repos: repoOf({ "a.parquet": "P" }, { access: "private" }),
    kaggle: { "ann/leaves": { versions: [{ "a.csv": TABLE }], isPrivate: true } },
  });

  test.each([
    ["hf:ann/leaves", { HF_TOKEN: ` ${TOKEN}\n` }, {}],
    ["hf:ann/leaves", {}, { "hf/token": `\uFEFF${TOKEN}\r\n` }],
    ["kaggle:ann/leaves", { KAGGLE_API_TOKEN: TOKEN }, {}],
    ["kaggle:ann/leaves", { KAGGLE_USERNAME: "ann", KAGGLE_KEY }, {}],
    ["kaggle:ann/leaves", {}, { ".kaggle/access_token": TOKEN }],
    ["kaggle:ann/leaves", {}, { ".kaggle/kaggle.json": JSON.stringify({ username: "ann", key: KAGGLE_KEY }) }],
  ])("the credential for %s goes to the hub alone, and is not stored (%#)", async (address, env, files) => {
    const { get, home, hub, store, cache, events } = await startHubs(content());
    await writeFiles(home, files);
    await get(address, { env });
    expect(hub.seen.every(({ authorization }) => authorization)).toBe(true);
    expect(store.seen).toMatchObject([{ authorization: undefined }]);
    const stored = await Promise.all((await listFiles(cache)).map((name) => readFile(join(cache, name), "utf8")));
    expect(JSON.stringify([stored, events])).not.toMatch(new RegExp(`${TOKEN}|${KAGGLE_KEY}|5ecre7`));
  });

  test("a token follows neither a link to the next page, nor a redirect that comes back, nor a plain URL", async () => {
    const { get, hub, store } = await startHubs({ repos: repoOf({ "a.csv": TABLE }) });
    const env = { HF_TOKEN: TOKEN };
    hub.next.push([/tree/, { json: [], headers: { link: `<${store.url}/more>; rel="next"` } }]);
    store.next.push([
      /more/,
      { status: 307, headers: { location: `${hub.url}/api/datasets/ann/leaves/tree/c1?back` } },
    ]);
    await get("hf:ann/leaves", { env });
    await get(`${hub.url}/datasets/ann/leaves/resolve/c1/a.csv?plain`, { env });
    const bare = [...store.seen, ...hub.seen.filter(({ path }) => /back|plain/.test(path))];
    expect(bare.map(({ authorization }) => authorization)).toEqual([undefined, undefined, undefined]);
  });

  test("a wrong credential ends the whole command, and is never quoted", async () => {
    const { get, hub, home } = await startHubs(content());
    await writeFiles(home, { "broken/kaggle.json": '{"key": wrong-one}' });
    hub.next.push([/revision/, { status: 401, json: { error: "Invalid credentials: wrong-one" } }]);
    for (const [address, env] of [
      ["hf:ann/leaves", { HF_TOKEN: "wrong-one" }],
      ["hf:ann/leaves", { HF_TOKEN: "wrong-one" }],
      ["hf:ann/leaves", { HF_TOKEN: "wrong-one\nmore" }],
      ["kaggle:ann/leaves", { KAGGLE_USERNAME: "ann", KAGGLE_KEY: "wrong-one" }],
      ["kaggle:ann/leaves", { KAGGLE_CONFIG_DIR: join(home, "broken") }],
    ] as const) {
      const message = expect.not.stringContaining("wrong-one");
      await expect(get(address, { env })).rejects.toMatchObject({ code: "bad-credential", shared: true, message });
    }
  });

  test("the secrets in a URL are sent, but neither shown nor stored", async () => {
    const { get, store, events } = await startHubs({ files: { "a.csv": { body: TABLE } } });
    const url = `${store.url}/a.csv?id=7&access_token=5ecre7`;
    store.next.push([/a/, { status: 403, body: "5ecre7 has expired" }]);
    const said = [await refusal(get(url)), await refusal(get(url.replace("//", "//ann:5ecre7@")))];
    const { origin } = await read(await get(url));
    expect(origin?.url).toContain("?id=7&access_token=hidden");
    expect(JSON.stringify([said, origin, events])).not.toContain("5ecre7");
    expect(paths(store)).toContain("5ecre7");
  });

  test("another machine is reached through the proxy, only by https, and never under --local-only", async () => {
    const away = (location: string) => ({ status: 302, headers: { location } });
    const { get, store, proxy } = await startHubs({
      files: { secure: away("https://data.invalid/a.csv"), plain: away("http://data.invalid/a.csv") },
    });
    for (const address of ["https://data.invalid/a.csv", `${store.url}/secure`])
      expect(await refusal(get(address, { localOnly: true }))).toMatch(/^remote-dataset.*data\.invalid/);
    for (const address of ["http://data.invalid/a.csv", `${store.url}/plain`])
      expect(await refusal(get(address))).toMatch(/^insecure-url/);
    expect(proxy.seen).toEqual([]);
    await expect(get("https://data.invalid/a.csv")).rejects.toMatchObject({ code: "download-failed" });
    expect(paths(proxy)).toBe("CONNECT data.invalid:443");
    expect(() => checkDestination(new URL(store.url), new URL("https://data.invalid"))).toThrow(
      /points to this machine/,
    );
  });
});
