import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { respond, type Script } from "../../src/cli/demo/endpoint.js";
import { tau2Script } from "../../src/cli/demo/tau2-models.js";
import { ROLES, type Role } from "../../src/core/experiment.js";
import { ROLE_NAMES } from "../../src/experiment/roles.js";
import { Sandbox } from "../support/pawl.js";
import { scriptedTau2 } from "../support/tau2.js";
import { endpointFor } from "./rig.js";

const MARK = "Planted7Key";
const HIDDEN = "[key hidden]";
const keyOf = (role: Role) => `sk-${MARK}-of-the-${role}`;

/** The mark as it is, and as it reads in base64 from each of three alignments. */
const SPELLINGS = [
  MARK,
  ...[0, 1, 2].map((skip) => Buffer.from(MARK.slice(skip, skip + 9)).toString("base64")),
];

function filesIn(folder: string): [name: string, bytes: Buffer][] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => statSync(join(folder, name)).isFile())
    .map((name) => [name, readFileSync(join(folder, name))]);
}

/** The bridge's environment does not name the sandbox, so it is found by its parent. Empty but on Linux. */
function commandsOf(sandbox: Sandbox): string[] {
  const ours = sandbox.processes();
  const children = (ours.length > 0 ? readdirSync("/proc") : []).flatMap((pid) => {
    try {
      const parent = Number(/PPid:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
      return ours.some((each) => each.pid === parent) ? readFileSync(`/proc/${pid}/cmdline`, "utf8") : [];
    } catch {
      return [];
    }
  });
  return [...ours.map(({ command }) => command), ...children];
}

test("keys that every endpoint echoes are in nothing that a run writes, and reach no other endpoint", async () => {
  const sandbox = new Sandbox({ FLASHRSI_AGENT_API_KEY: keyOf("target"), JUDGE_KEY: keyOf("judge") });
  onTestFinished(() => sandbox.close());
  const tau2 = await scriptedTau2({
    folder: sandbox.folder,
    set: {
      "benchmark.split_counts": { train: 2, dev: 0, test: 1 },
      "algorithm.num_candidates": 1,
      "benchmark.user_simulator.llm.api_key": keyOf("simulator"),
      // biome-ignore lint/suspicious/noTemplateCurlyInString: an experiment file names a variable so
      "benchmark.judge.llm.api_key": "${JUDGE_KEY}",
    },
  });
  onTestFinished(tau2.close);

  const script = tau2Script(tau2.cases);
  const commands = new Set<string>();
  let [pinging, revoked] = [true, true];
  const echoing = (role: Role): Script => {
    let [asked, followUps] = [0, 0];
    return (request) => {
      const echo = `You sent ${request.headers.authorization}.`;
      const failure = (status: number, words: string) =>
        respond(status, { error: { message: `${words} ${echo}` } });
      if (pinging) return failure(401, "No pings.");
      asked++;
      if (asked <= 2) for (const command of commandsOf(sandbox)) commands.add(command);
      if (asked === 1) return failure(500, "Oops.");
      if (role === "optimiser")
        return revoked ? failure(401, "Revoked.") : { content: `<INS>Help. ${echo}</INS>` };
      if (role === "target" && request.body.messages.length > 3 && ++followUps === 3)
        return failure(400, "The maximum context length is 8.");
      const reply = script(request);
      return { ...reply, content: `<think>${echo}</think>${reply.content ?? ""}\n${echo}` };
    };
  };
  const endpoints = await Promise.all(
    ROLES.filter((role) => role !== "embedder").map(async (role) => ({
      role,
      ...(await endpointFor(echoing(role))),
    })),
  );
  const addresses = endpoints.flatMap(({ role, url }) => [
    `--${ROLE_NAMES[role].block.join(".")}.base_url`,
    url,
  ]);
  const keyFlag = ["--algorithm.worker.llm.api_key", keyOf("optimiser")];
  const run = ["run", "--config", tau2.config, "--run-id", "r1", ...addresses, ...keyFlag];

  const ended = [await sandbox.pawl([...run, "--plan"]), await sandbox.pawl([...run, "--ping"])];
  pinging = false;
  ended.push(await sandbox.pawl(run), await sandbox.pawl(["status", "r1", "--json"]));
  revoked = false;
  ended.push(await sandbox.pawl(["resume", "r1", "--json", ...keyFlag]));
  expect(
    ended.map(({ status }) => status),
    ended.map(({ stderr }) => stderr).join("\n"),
  ).toEqual([0, 2, 3, 0, 0]);

  const histories = await sandbox.store((store) => store.selectFrom("histories").select("history").execute());
  const written = new Map<string, Buffer | string>([
    ...filesIn(sandbox.folder).filter(([name]) => name !== "experiment.yaml"),
    ["histories", Buffer.concat(histories.flatMap(({ history }) => (history ? gunzipSync(history) : [])))],
    ["output", ended.map(({ stdout, stderr }) => stdout + stderr).join("\n")],
    ["arguments", [...commands].join("\n")],
    ["requests", endpoints.flatMap(({ received }) => received.map(({ text }) => text)).join("\n")],
  ]);
  const holding = (texts: string[]) =>
    [...written].filter(([, bytes]) => texts.some((text) => bytes.includes(text))).map(([name]) => name);
  expect(holding(SPELLINGS)).toEqual([]);

  // The search looked where the echoes went.
  const places = [/pawl\.db/, /temporal.*\.db/, /result\.json/, /histories/, /output/, /requests/];
  expect(holding([HIDDEN])).toEqual(
    expect.arrayContaining(places.map((place) => expect.stringMatching(place))),
  );
  if (process.platform === "linux") expect(written.get("arguments")).toMatch(/pawl_bridge/);

  for (const { role, received } of endpoints) {
    const sent = received.flatMap(({ headers }) =>
      Object.values(headers).filter((value) => value?.includes(MARK)),
    );
    expect(new Set(sent)).toEqual(new Set([`Bearer ${keyOf(role)}`]));
  }
});
