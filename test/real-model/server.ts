import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import which from "which";
import { interpreterIn } from "../../src/benchmarks/python/layout.js";
import { cacheDir } from "../../src/core/paths.js";
import { until } from "../support/pawl.js";

const run = promisify(execFile);
const FOLDER = join(cacheDir(), "real-model");
const CONVERTER_NEEDS = ["gguf==0.19.0", "huggingface_hub==2.8.0", "ml_dtypes==0.7.0", "safetensors==0.8.0"];

/** llama.cpp's server with SmolLM2-135M-Instruct, on loopback and on one thread. */
export async function startRealModel(): Promise<{ url: string; close(): Promise<void> }> {
  mkdirSync(FOLDER, { recursive: true });
  const [binary, weights] = await Promise.all([ensureServer(), ensureWeights()]);
  // One slot for each role's prompt, which then stays cached, and the model's own 8,192 tokens for each.
  const flags = { model: weights, host: "127.0.0.1", port: 0, threads: 1, parallel: 3, "ctx-size": 3 * 8192 };
  // A build for any x86 processor handles half-precision numbers in software, many times slower.
  const fullPrecision = { "flash-attn": "off", "cache-type-k": "f32", "cache-type-v": "f32" };
  const args = Object.entries({ ...flags, ...fullPrecision }).flatMap(([name, value]) => [
    `--${name}`,
    String(value),
  ]);
  const server = spawn(binary, args, {
    env: { ...process.env, MKL_NUM_THREADS: "1" },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(server, "exit");
  let log = "";
  server.stderr.on("data", (text) => {
    log += text;
  });
  const origin = await until("llama-server to listen", () => {
    if (server.exitCode !== null) throw new Error(`llama-server ended:\n${log.slice(-2000)}`);
    return /listening on (http:\S+)/.exec(log)?.[1];
  });
  return {
    url: `${origin}/v1`,
    async close() {
      server.kill();
      await exited;
    },
  };
}

async function ensureServer(): Promise<string> {
  const prefix = join(FOLDER, "llama.cpp");
  const cached = join(prefix, "bin", "llama-server");
  const found = existsSync(cached) ? cached : await which("llama-server", { nothrow: true });
  if (found) return found;
  const micromamba = await which("micromamba", { nothrow: true });
  if (!micromamba)
    throw new Error("This test needs llama.cpp's llama-server on PATH, or micromamba to install it.");
  await run(micromamba, ["create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "llama.cpp=*=cpu*"]);
  return cached;
}

async function ensureWeights(): Promise<string> {
  const weights = join(FOLDER, "SmolLM2-135M-Instruct-Q8_0.gguf");
  if (existsSync(weights)) return weights;
  const environment = join(FOLDER, "converter");
  await run("python3", ["-m", "venv", "--clear", environment]);
  await run(interpreterIn(environment), ["-m", "pip", "install", "--quiet", ...CONVERTER_NEEDS]);
  await run(interpreterIn(environment), [join(import.meta.dirname, "to_gguf.py"), `${weights}.part`]);
  renameSync(`${weights}.part`, weights);
  rmSync(environment, { recursive: true });
  return weights;
}
