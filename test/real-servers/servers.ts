// Servers that others wrote, each on loopback, on a port that the system picks, and on one thread.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { until } from "../support/pawl.js";
import { program, pythonWith, weights } from "./downloads.js";

export interface Server {
  /** Ends in /v1. */
  url: string;
  close(): Promise<void>;
}

const START_MS = 10 * 60_000;
const scratch = (): string => mkdtempSync(join(tmpdir(), "pawl-server-"));

/** `listening` finds the port in the server's log. `folder` is its home, and is removed when it ends. */
async function start(
  command: string[],
  listening: RegExp,
  env: Record<string, string>,
  folder = scratch(),
): Promise<Server> {
  const [binary = "", ...args] = command;
  const server = spawn(binary, args, {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(server, "exit");
  let log = "";
  server.stderr.on("data", (text) => {
    log += text;
  });
  async function close(): Promise<void> {
    server.kill();
    await exited;
    rmSync(folder, { recursive: true, force: true });
  }
  const port = await until(
    `${binary} to listen`,
    () => {
      if (server.exitCode !== null) throw new Error(`${binary} ended:\n${log.slice(-2000)}`);
      return listening.exec(log)?.[1];
    },
    START_MS,
  ).catch(async (error) => {
    await close();
    throw error;
  });
  return { url: `http://127.0.0.1:${port}/v1`, close };
}

/** llama.cpp's server, with SmolLM2-135M-Instruct. */
export async function startLlamaCpp(flags: Record<string, string | number>): Promise<Server> {
  const [binary, model] = await Promise.all([program("llama-server"), weights("135M")]);
  // conda-forge's build is for any x86 processor, and handles half-precision numbers in software.
  const fullPrecision = { "flash-attn": "off", "cache-type-k": "f32", "cache-type-v": "f32" };
  const all = { model, host: "127.0.0.1", port: 0, threads: 1, ...fullPrecision, ...flags };
  const args = Object.entries(all).flatMap(([name, value]) => [`--${name}`, String(value)]);
  return start([binary, ...args], /listening on http:\S+:(\d+)/, { MKL_NUM_THREADS: "1" });
}

/** Ollama, with SmolLM2-1.7B-Instruct as `name`. Unlike llama.cpp's, its conda-forge build uses AVX. */
export async function startOllama(name: string): Promise<Server> {
  const [binary, model] = await Promise.all([program("ollama"), weights("1.7B")]);
  const folder = scratch();
  const env = { OLLAMA_HOST: "127.0.0.1:0", OLLAMA_NO_CLOUD: "1", OLLAMA_KEEP_ALIVE: "-1" };
  const server = await start([binary, "serve"], /Listening on \S+:(\d+)/, env, folder);
  const settings = readFileSync(join(import.meta.dirname, "Modelfile"), "utf8");
  writeFileSync(join(folder, "Modelfile"), `FROM ${model}\n${settings}`);
  const client = { cwd: folder, env: { HOME: folder, OLLAMA_HOST: new URL(server.url).host } };
  await promisify(execFile)(binary, ["create", name], { ...client, maxBuffer: Infinity }).catch(
    async (error) => {
      await server.close();
      throw error;
    },
  );
  return server;
}

/** LiteLLM's proxy, with these `litellm_params` for each name of a model. */
export async function startLiteLlm(models: Record<string, object>, key: string): Promise<Server> {
  const python = await pythonWith("litellm", ["litellm[proxy]==1.108.22"]);
  const folder = scratch();
  const config = {
    model_list: Object.entries(models).map(([model_name, litellm_params]) => ({
      model_name,
      litellm_params,
    })),
    general_settings: { master_key: key },
    // Each fault then reaches Pawl.
    router_settings: { num_retries: 0, disable_cooldowns: true },
  };
  writeFileSync(join(folder, "config.yaml"), JSON.stringify(config));
  const flags = ["--config", "config.yaml", "--host", "127.0.0.1", "--port", "0"];
  const offline = { LITELLM_LOCAL_MODEL_COST_MAP: "True", LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: "True" };
  return start([join(dirname(python), "litellm"), ...flags], /running on http:\S+:(\d+)/, offline, folder);
}
