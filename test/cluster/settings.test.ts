import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { pathMap, relocate } from "../../src/control/relocate.js";
import { remoteSettings } from "../../src/control/temporal/remote-settings.js";
import type { BenchmarkSource, Experiment } from "../../src/core/experiment.js";

const folder = mkdtempSync(join(tmpdir(), "pawl-settings-"));
afterAll(() => rmSync(folder, { recursive: true }));

const TEMPORAL_ADDRESS = "127.0.0.1:1";

function profile(name: string, text: string): NodeJS.ProcessEnv {
  writeFileSync(join(folder, name), `[profile.prod]\n${text}\n`);
  return { TEMPORAL_PROFILE: "prod", TEMPORAL_CONFIG_FILE: join(folder, name) };
}

test("an API key turns TLS on, unless it is turned off or the key is empty", () => {
  const settings = (env: NodeJS.ProcessEnv) => remoteSettings({ TEMPORAL_ADDRESS, ...env });
  expect(settings({ TEMPORAL_API_KEY: "k\n" }).options).toMatchObject({ apiKey: "k", tls: true });
  expect(settings({ TEMPORAL_API_KEY: "k", TEMPORAL_TLS: "false" }).options.tls).toBe(false);
  expect(settings({ TEMPORAL_API_KEY: "", TEMPORAL_NAMESPACE: "" })).toEqual({
    options: { address: TEMPORAL_ADDRESS },
    namespace: "default",
  });
});

test("a variable is laid over the profile", () => {
  const env = profile("good.toml", `address = "${TEMPORAL_ADDRESS}"\nnamespace = "one"`);
  expect(remoteSettings({ ...env, TEMPORAL_NAMESPACE: "two" })).toMatchObject({
    options: { address: TEMPORAL_ADDRESS },
    namespace: "two",
  });
});

test.each([
  ["Invalid TOML", profile("broken.toml", "api_key = hunter2")],
  ["no address", profile("bare.toml", 'api_key = "hunter2"')],
  ["line break", { TEMPORAL_ADDRESS, TEMPORAL_API_KEY: "hunter2\nmore" }],
  ["not HOST:PORT", { TEMPORAL_ADDRESS: `https://me:hunter2@${TEMPORAL_ADDRESS}` }],
  ["go together", { TEMPORAL_ADDRESS, TEMPORAL_TLS_CLIENT_KEY_DATA: "hunter2" }],
  ["absent.crt", { TEMPORAL_ADDRESS, TEMPORAL_TLS_SERVER_CA_CERT_PATH: join(folder, "absent.crt") }],
])("settings are refused with no key in the message: %s", (cause, env) => {
  expect(() => remoteSettings(env)).toThrow(cause);
  expect(() => remoteSettings(env)).not.toThrow("hunter2");
});

test("the longest mapped folder that holds a path decides, whichever system it is from", () => {
  const map = pathMap(["/home/me=/srv", "/home/me/data/=/data", "C:\\work=/team"]);
  expect(["/home/me/desk", "/home/me/data", "/home/meg/desk", "C:\\work\\a\\b"].map(map)).toEqual([
    "/srv/desk",
    "/data",
    "/home/meg/desk",
    "/team/a/b",
  ]);
  expect(() => pathMap(["project=/srv"])).toThrow("is not FROM=TO");
});

test("τ²'s paths give way to this host's own settings, and a desk must be here", () => {
  const here = (source: BenchmarkSource, ...mappings: string[]) =>
    relocate({ benchmark: { source }, agent: { name: "miniagent" } } as Experiment, pathMap(mappings))
      .benchmark.source;
  const away = join(folder, "away");
  const tau2 = { name: "tau2", domain: "retail", taskSplit: "base", fastPath: true } as const;
  expect(here({ ...tau2, dataPath: away, python: away })).toMatchObject({ dataPath: null, python: null });
  expect(here({ ...tau2, dataPath: away, python: "python3" }, `${away}=${folder}`)).toMatchObject({
    dataPath: folder,
    python: "python3",
  });
  expect(here({ name: "mcp", desk: away }, `${away}=${folder}`)).toEqual({ name: "mcp", desk: folder });
  expect(() => here({ name: "mcp", desk: away })).toThrow(`--map-path ${away}=PATH`);
});
