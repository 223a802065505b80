import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createSecureServer, type ServerHttp2Stream } from "node:http2";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { freePort, isListening, LOOPBACK } from "../../src/control/temporal/dev-server.js";
import { temporalBinary } from "../../src/control/temporal/temporal-binary.js";
import { spawnWatched } from "../../src/core/child-watchdog.js";
import { until } from "../support/pawl.js";

export const NAMESPACE = "team";
export const API_KEY = "temporal-key-7f3a9c";

/** A Temporal server that Pawl did not start, with Temporal's own default settings. Returns its address. */
export async function startTemporal(): Promise<string> {
  const port = await freePort();
  const flags = `--headless --ip ${LOOPBACK} --port ${port} --namespace ${NAMESPACE}`.split(" ");
  const server = spawnWatched(await temporalBinary(() => {}), ["server", "start-dev", ...flags], {
    env: process.env,
  });
  server.stdout.resume();
  server.stderr.resume();
  onTestFinished(() => void server.kill("SIGKILL"));
  await until("Temporal", () => isListening(port));
  return `${LOOPBACK}:${port}`;
}

function refuse(stream: ServerHttp2Stream, authorization: string | undefined): void {
  const unauthenticated = { "grpc-status": "16", "grpc-message": `unknown: ${authorization}` };
  stream.respond({ "content-type": "application/grpc", ...unauthenticated }, { endStream: true });
}

/** A front for `address` that wants a client certificate and an API key. Returns the settings that pass it. */
export async function startGuard(address: string, folder: string): Promise<Record<string, string>> {
  const [key, cert] = [join(folder, "tls.key"), join(folder, "tls.crt")];
  const request =
    "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=temporal.test " +
    "-addext subjectAltName=DNS:temporal.test -addext basicConstraints=CA:FALSE";
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  const tls = { key: readFileSync(key), cert: readFileSync(cert), ca: readFileSync(cert) };
  const temporal = connect(`http://${address}`).on("error", () => {});
  const guard = createSecureServer({ ...tls, requestCert: true, rejectUnauthorized: true });
  guard.on("stream", (stream: ServerHttp2Stream, { authorization, ...headers }) => {
    stream.on("error", () => {});
    if (authorization !== `Bearer ${API_KEY}`) return refuse(stream, authorization);
    const onward = temporal.request({ ...headers, ":scheme": "http" }).on("error", () => stream.close());
    let trailers = {};
    stream.on("wantTrailers", () => stream.sendTrailers(trailers)).on("close", () => onward.destroy());
    stream.pipe(onward).on("trailers", (sent) => {
      trailers = sent;
    });
    onward.on("response", (answer) => {
      if (stream.closed || stream.destroyed) return;
      const endStream = "grpc-status" in answer;
      stream.respond(answer, { endStream, waitForTrailers: !endStream });
      if (!endStream) onward.pipe(stream);
    });
  });
  await once(guard.listen(0, LOOPBACK), "listening");
  onTestFinished(() => {
    guard.close();
    temporal.destroy();
  });
  return {
    TEMPORAL_ADDRESS: `${LOOPBACK}:${(guard.address() as AddressInfo).port}`,
    TEMPORAL_API_KEY: API_KEY,
    TEMPORAL_TLS_SERVER_NAME: "temporal.test",
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: cert,
    TEMPORAL_TLS_CLIENT_CERT_PATH: cert,
    TEMPORAL_TLS_CLIENT_KEY_PATH: key,
  };
}
