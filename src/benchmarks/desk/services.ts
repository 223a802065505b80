import { awakeMs, sleepAwake } from "../../core/clock.js";
import { messageOf } from "../../core/errors.js";
import { HoldError } from "../../core/hold.js";
import type { Scrub } from "../../core/secrets.js";
import { runCommand } from "./command.js";
import { type Answer, Connection, NoAnswer } from "./connection.js";
import type { Desk } from "./desk.js";
import { type Call, MAIN, nameOf, serversOf } from "./desk-schema.js";
import { expand, scrubberFor } from "./secrets.js";
import { fillText } from "./template.js";

/** An error that a service keeps giving is more often its true answer than an outage, so it is not waited out. */
const ERROR_PATIENCE_MS = 15_000;

/** A desk's servers and commands, as one world reaches them. */
export interface Reach {
  connection(server: string): Connection;
  /** Makes a call once. */
  send(call: Call, wantsJson: boolean): Promise<Answer>;
  /** Makes a call that changes nothing, until it gives an answer that is no error or is `expected`. */
  ask(call: Call, wantsJson: boolean, expected: (error: string) => boolean): Promise<Answer>;
  /** Waits until the call's server answers, so that a plain outage does not become an unknown write. */
  waitFor(call: Call): Promise<void>;
  /** Ends the servers that were started for this world alone. */
  close(): Promise<void>;
}

export interface Services {
  reach(world: string): Reach;
  close(): Promise<void>;
}

function outage(call: Call, error: NoAnswer): HoldError {
  return new HoldError({
    cause: error.refused ? "endpoint_refused" : "endpoint_down",
    scope: "run",
    message: `The desk's ${call.server ?? (call.tool ? MAIN : "command")} ${error.refused ? "refused" : "did not answer"} ${nameOf(call)}: ${error.message}`,
    wayOut: `${error.refused ? "Fix its headers" : "Bring it back"}, then: pawl resume <run>`,
  });
}

function unlistedError(call: Call, answer: Answer): HoldError {
  return new HoldError({
    cause: "engine_failed",
    scope: "episode",
    message: `${nameOf(call)} keeps giving an error that the desk does not list: ${answer.text.slice(0, 500)}`,
    wayOut:
      "If the service is at fault, mend it, then: pawl resume <run>. If the Target should handle this error, add it to handled_errors and start a new run, or: pawl resolve <run> --episode <episode> --unscored --reason TEXT",
  });
}

/** Starts nothing until a call is made. */
export function openServices({ folder, settings }: Desk, outageSeconds: number): Services {
  const servers = serversOf(settings);
  const blocks = Object.values(servers).flatMap(({ env, headers }) => [env, headers]);
  const scrub: Scrub = scrubberFor([...blocks, settings.commands.env]);
  const stopping = new AbortController();
  const common = new Map<string, Connection>();
  const pools = new Set([common]);
  const closePool = async (pool: Map<string, Connection>): Promise<void> => {
    await Promise.all([...pool.values()].map((connection) => connection.close()));
    pools.delete(pool);
  };

  async function patiently(call: Call, attempt: () => Promise<Answer>, expected: (error: string) => boolean) {
    const deadline = awakeMs() + outageSeconds * 1000;
    let errorDeadline: number | undefined;
    for (let pause = 100; ; pause = Math.min(pause * 2, 5_000)) {
      const got = await attempt().catch((error: unknown) =>
        error instanceof NoAnswer ? error : Promise.reject(error),
      );
      if (got instanceof NoAnswer) {
        if (got.refused || awakeMs() > deadline) throw outage(call, got);
      } else {
        if (!got.error || expected(got.text)) return got;
        errorDeadline ??= Math.min(deadline, awakeMs() + ERROR_PATIENCE_MS);
        if (awakeMs() > errorDeadline) throw unlistedError(call, got);
      }
      await sleepAwake(pause, stopping.signal);
    }
  }

  function reach(world: string): Reach {
    const { env: variable, value } = settings.world;
    const env = variable ? { [variable]: fillText(expand(value), { world }) } : {};
    const own = new Map<string, Connection>();
    pools.add(own);

    function connection(name: string): Connection {
      stopping.signal.throwIfAborted();
      const server = servers[name];
      if (!server) throw new Error(`The desk has no server named ${name}.`);
      const pool = variable && server.command ? own : common;
      const found = pool.get(name) ?? new Connection(server, { folder, env, scrub });
      pool.set(name, found);
      return found;
    }

    async function send(call: Call, wantsJson: boolean): Promise<Answer> {
      stopping.signal.throwIfAborted();
      if (call.tool) return connection(call.server ?? MAIN).call(call.tool, call.arguments, wantsJson);
      const keys = Object.entries(settings.commands.env).map(([name, given]) => [name, expand(given)]);
      const { status, stdout, stderr } = await runCommand(call.command ?? "", call.args, {
        input: call.arguments,
        folder,
        env: { ...Object.fromEntries(keys), ...env, PAWL_WORLD: world },
        seconds: settings.commands.timeout_seconds,
        signal: stopping.signal,
      }).catch((error: unknown) => Promise.reject(new NoAnswer(scrub(messageOf(error)))));
      const text = status === 0 ? stdout : `${stderr.trim() || stdout.trim()} (exit status ${status})`;
      return { text: scrub(text.trim()), error: status !== 0 };
    }

    async function waitFor(call: Call): Promise<void> {
      if (!call.tool) return;
      const ping = () => connection(call.server ?? MAIN).ping();
      await patiently(
        call,
        () => ping().then(() => ({ text: "", error: false })),
        () => true,
      );
    }

    return {
      connection,
      send,
      ask: (call, wantsJson, expected) => patiently(call, () => send(call, wantsJson), expected),
      waitFor,
      close: () => closePool(own),
    };
  }

  return {
    reach,
    async close() {
      stopping.abort(new Error("Pawl is stopping."));
      await Promise.all([...pools].map(closePool));
    },
  };
}
