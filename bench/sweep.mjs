// Commands, the API and pages, on a usual input and on one ten times as large: npm run bench:sweep
// `-- --only PATTERN` chooses cases, `--size 0.2` shrinks all inputs, and `--times 1` takes one run for the median of
// three. No ratio should pass 10. Searches have `bench:rounds` and `bench:scale`.
import { once as event } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { build } from "rolldown";
import { startEndpoint } from "../dist/cli/demo/endpoint.js";
import { copyRefundDesk, refundDeskDemo } from "../dist/cli/demo/refund-desk.js";
import { openStore } from "../dist/store/open.js";
import { measure, median, THIS_BUILD } from "./command.mjs";
import { LOG_FILES, logsText } from "./made-up-logs.mjs";
import { launchChromium } from "./report-browser.mjs";
import { storeLargeRun } from "./report-store.mjs";
import { startModels, writeExperiment } from "./searched-run.mjs";
import { inWorld } from "./world.mjs";

const text = (fallback) => ({ type: "string", default: fallback });
const { values } = parseArgs({ options: { only: text(""), size: text("1"), times: text("3") } });
const FINDING = { fault: "agent", turn: 2, cause: "calls an order delivered", why: "It is not." };
const HOOKS = "- {tool: get_order, after: 'args.order_id.endsWith(\"7-2\")', say: It may be late.}";
const models = await startModels((asked) => JSON.stringify({ findings: asked.length % 3 ? [] : [FINDING] }));
const { output } = await build({ input: join(THIS_BUILD, "test/generate/model.ts"), write: false });
const { REFUND_DESK, scriptOf } = await import(`data:text/javascript,${encodeURIComponent(output[0].code)}`);
const drafter = await startEndpoint(scriptOf(REFUND_DESK));

function once(make) {
  let made;
  return () => (made ??= make());
}

/** `wall` is the page's time to load in a new browser. CPU and memory are those of `pawl ui`. */
async function pageOfUi(home, path) {
  let wall;
  async function meanwhile(ui) {
    const [[address], browser] = await Promise.all([event(ui.stdout, "data"), launchChromium()]);
    try {
      const page = await browser.newPage();
      const began = performance.now();
      const response = await page.goto(String(address).trim() + path);
      wall = (performance.now() - began) / 1000;
      if (!response.ok()) throw new Error(`/${path} gave ${response.status()}.`);
    } finally {
      ui.kill();
      await browser.close();
    }
  }
  const served = await measure(["ui", "--port", "0"], { home, meanwhile, statuses: [0, 130] });
  return { ...served, wall, silent: wall };
}

/** The cases at one size. An input is made when a case first needs it, and that is not measured. */
function casesAt(factor) {
  const home = mkdtempSync(join(tmpdir(), "pawl-sweep-"));
  const sized = (usual) => Math.ceil(usual * Number(values.size)) * factor;
  const write = (name, content) => writeFileSync(join(home, name), content) ?? name;
  const pawl = (line, statuses) => measure(line.split(" "), { home, statuses });
  const after = (input, line, statuses) => () => input().then(() => pawl(line, statuses));
  const api = (input, call) => () =>
    input().then(() => {
      const code = `import * as pawl from ${JSON.stringify(new URL("../dist/index.js", import.meta.url))}; ${call}`;
      return measure([], { home, program: join(home, write("program.mjs", code)) });
    });
  writeExperiment(home, models, 0);
  write("hooks.yaml", HOOKS);
  write("policy.md", "Say only what the records show.");

  async function checkLogs(file, count, exchanges) {
    const measured = await pawl(
      `hooks check hooks.yaml --json --logs ${write(file, logsText(file, count, exchanges))}`,
    );
    if (JSON.parse(measured.stdout).conversations !== count) throw new Error(`${file}: ${measured.stderr}`);
    return measured;
  }
  const logs = once(async () => write("logs.jsonl", logsText("messages.jsonl", sized(500))));
  const evaluate = `eval --config pawl.yaml --yes --benchmark.trials ${sized(8)} --run-id`;
  const run = once(() => pawl(`${evaluate} run`));
  const fork = once(after(run, `${evaluate} fork --fork run --agent.hooks_file hooks.yaml`));
  const options = (runId) =>
    JSON.stringify({
      config: "pawl.yaml",
      evaluate: "test",
      yes: true,
      runId,
      overrides: { "benchmark.trials": sized(8) },
    });
  const submitted = once(api(async () => {}, `await pawl.submitRun(${options("submitted")})`));
  const airline = once(() =>
    inWorld(
      "airline",
      () => {},
      async ({ config }) => {
        await pawl(
          `eval --config ${config} --split all --yes --benchmark.trials ${sized(4)} --run-id airline`,
        );
        // An export reads the domain's files, which go with this world.
        return {
          tau2: await pawl("export airline --format tau2 --out rows.out"),
          leaderboard: await pawl("export airline --format leaderboard --out submission"),
        };
      },
    ),
  );
  const page = (input, path) => () => input().then(() => pageOfUi(home, path));
  const archive = once(after(run, "audit export run --out run.tar.gz"));
  const stored = (ids, size) =>
    once(async () => {
      const store = await openStore({ home, url: "" });
      for (const id of ids) await storeLargeRun(store, id, size);
      await store.destroy();
    });
  const search = stored(["search"], { rounds: sized(2), exchanges: 2 });
  const ids = Array.from({ length: sized(20) }, (_, at) => `r${at}`);
  const manyRuns = stored(ids, { rounds: 1, perRound: 1, train: 8, test: 4, exchanges: 1 });
  const demo = once(() => refundDeskDemo.start(home, () => {}));
  const facts = once(async () =>
    write("facts.yaml", readFileSync(join(THIS_BUILD, "config/refund-desk/log-facts.yaml"))),
  );
  const desk = once(
    after(
      () => Promise.all([demo(), logs(), facts()]),
      "tasks import logs.jsonl --config experiment.yaml --facts facts.yaml --yes",
    ),
  );

  const cases = {
    ...Object.fromEntries(
      LOG_FILES.map((file) => [`hooks check, ${file}`, () => checkLogs(file, sized(500))]),
    ),
    // Each model call repeats the history, so a tenth of the sessions at ten times the length make ten times the file.
    "hooks check, long sessions": () => checkLogs("otel.jsonl", 20 / factor, 10 * factor),
    "review, logs": after(logs, "review --logs logs.jsonl --policy policy.md --yes"),
    "review, logs again": after(logs, "review --logs logs.jsonl --policy policy.md --yes --draft"),
    eval: run,
    "startRun()": api(async () => {}, `await (await pawl.startRun(${options("started")})).ended`),
    "submitRun()": submitted,
    pause: after(submitted, "pause submitted"),
    cancel: after(submitted, "cancel submitted"),
    gate: after(
      run,
      `gate --config pawl.yaml --yes --benchmark.trials ${sized(8)} --baseline run/result.json`,
    ),
    "resume, completed": after(run, "resume run"),
    teardown: after(run, "teardown run"),
    "review, run": after(run, "review run --policy policy.md --yes"),
    "hooks check, run": after(run, "hooks check hooks.yaml run"),
    "eval --fork": fork,
    compare: after(fork, "compare run fork"),
    replay: after(run, "replay run"),
    "audit export": archive,
    "audit verify": after(archive, "audit verify run.tar.gz"),
    "audit log": after(run, "audit log run"),
    "export, csv": after(search, "export search --format csv --out rows.out"),
    "export, jsonl": after(search, "export search --format jsonl --out rows.out"),
    "export, tau2": async () => (await airline()).tau2,
    "export, leaderboard": async () => (await airline()).leaderboard,
    report: after(search, "report search"),
    status: after(search, "status search"),
    "readStatus()": api(search, "await pawl.readStatus('search')"),
    "readResult()": api(search, "await pawl.readResult('search')"),
    "watchRun()": api(search, "for await (const _ of pawl.watchRun('search'));"),
    list: after(manyRuns, "list"),
    "ui, the list of runs": page(manyRuns, ""),
    "ui, a search": page(search, "runs/search"),
    "ui, a comparison": page(fork, "compare?run=run&run=fork"),
    "tasks import": desk,
    "tasks check": after(desk, "tasks check --config experiment.yaml", [0, 1]),
    "tasks review": after(desk, "tasks review --config experiment.yaml --json"),
    "tasks generate": after(
      () => Promise.all([demo(), facts(), copyRefundDesk(join(home, "other-desk"))]),
      `tasks generate --config experiment.yaml --benchmark.desk other-desk --facts facts.yaml --yes --count ${sized(40)} --benchmark.user_simulator.llm.base_url ${drafter.url}`,
      [0, 1],
    ),
    "eval --plan, desk": after(desk, "eval --plan --config experiment.yaml"),
  };
  async function close() {
    await (await demo()).close();
    rmSync(home, { recursive: true });
  }
  return { cases, close };
}

const runs = new Map();
for (let time = 1; time <= Number(values.times); time++) {
  const sizes = [1, 10].map(casesAt);
  for (const name of Object.keys(sizes[0].cases).filter((one) => new RegExp(values.only).test(one))) {
    const pair = [await sizes[0].cases[name](), await sizes[1].cases[name]()];
    runs.set(name, [...(runs.get(name) ?? []), pair.map(({ stdout, stderr, ...figures }) => figures)]);
    console.error(`run ${time}, ${name}: ${pair.map(({ wall }) => `${wall.toFixed(1)} s`).join(", ")}`);
  }
  await Promise.all(sizes.map((one) => one.close()));
}
await Promise.all([models.close(), drafter.close()]);

const row = (name, cells) => console.log(name.padEnd(30) + cells.map((cell) => cell.padStart(9)).join(""));
row("", [...["wall s", "CPU s", "MB"].flatMap((unit) => [unit, "large", "ratio"]), "silent s"]);
for (const [name, pairs] of runs) {
  const middle = (of, digits) => median(pairs.map(of)).toFixed(digits);
  const three = (key, digits) => [
    ...[0, 1].map((size) => middle((pair) => pair[size][key], digits)),
    middle(([small, large]) => large[key] / small[key], 1),
  ];
  row(name, [
    ...three("wall", 1),
    ...three("cpu", 1),
    ...three("mb", 0),
    middle(([, large]) => large.silent, 1),
  ]);
}
