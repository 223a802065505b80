import { loadClientConfigProfile, toClientOptions } from "@temporalio/envconfig";
import type { NativeConnectionOptions } from "@temporalio/worker";
import { InputError, messageOf } from "../../core/errors.js";
import { QUICK_HEARTBEAT_SECONDS } from "../../core/workflow-protocol.js";

export interface RemoteSettings {
  options: NativeConnectionOptions & { address: string };
  namespace: string;
}

function refusal(problem: string): InputError {
  return new InputError(`Temporal's settings cannot be used: ${problem}`);
}

function unlessUnreadable<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    // After its first line, a TOML error quotes the file, with any key in it.
    const [cause] = messageOf(error).split("\n");
    throw refusal(`${cause}\nCheck the TEMPORAL_* variables, and the files that they name.`);
  }
}

/** Temporal's standard variables, laid over its configuration file's profile. No error quotes a key. */
export function remoteSettings(env: NodeJS.ProcessEnv): RemoteSettings {
  // A deployment's template leaves unused variables empty, and an empty API key would turn TLS on.
  const given = Object.entries(env).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : []));
  const profile = unlessUnreadable(() =>
    loadClientConfigProfile({ overrideEnvVars: Object.fromEntries(given) }),
  );
  const { address, apiKey, grpcMeta, tls, namespace = "default" } = profile;
  if (!address) throw refusal("the profile has no address.\nGive it one, or set TEMPORAL_ADDRESS.");
  if (/[/@]/.test(address))
    throw refusal("the address is not HOST:PORT.\nLeave out any scheme, user and path.");
  // gRPC would refuse such a header, and quote it in its error.
  if ([apiKey ?? "", ...Object.values(grpcMeta ?? {})].some((value) => /[^ -~]/.test(value))) {
    throw refusal(
      "the API key or a header holds a line break or a character that is not ASCII.\nCopy it again.",
    );
  }
  if (!tls?.disabled && !tls?.clientCert !== !tls?.clientKey) {
    throw refusal(
      "a client certificate and its key go together.\nSet both TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH.",
    );
  }
  const { connectionOptions } = unlessUnreadable(() => toClientOptions(profile));
  return { options: { ...connectionOptions, address }, namespace };
}

/** Temporal Cloud bills each heartbeat, so the default on a remote cluster is slow. */
export function remoteHeartbeatSeconds(env: NodeJS.ProcessEnv): number {
  const seconds = Number(env.PAWL_HEARTBEAT_TIMEOUT || 60);
  if (Number.isInteger(seconds) && seconds >= QUICK_HEARTBEAT_SECONDS && seconds <= 600) return seconds;
  throw new InputError(
    `PAWL_HEARTBEAT_TIMEOUT is ${JSON.stringify(env.PAWL_HEARTBEAT_TIMEOUT)}.\n` +
      `Give a whole number of seconds from ${QUICK_HEARTBEAT_SECONDS} to 600, or unset it.`,
  );
}
