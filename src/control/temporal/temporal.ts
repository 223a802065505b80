import { Client, Connection, type ConnectionOptions } from "@temporalio/client";
import { msToTs } from "@temporalio/common/lib/time.js";
import { messageOf, SetupError } from "../../core/errors.js";
import { createScrubber } from "../../core/secrets.js";
import type { Temporal } from "../../core/temporal.js";
import { QUICK_HEARTBEAT_SECONDS } from "../../core/workflow-protocol.js";
import type { EmbeddedServer } from "./embedded.js";
import { remoteHeartbeatSeconds, remoteSettings } from "./remote-settings.js";

const RETENTION = "36500 days";

async function connect(options: ConnectionOptions, advice: string): Promise<Connection> {
  // By default a channel that lost a restarting server waits longer and longer before it tries again.
  const channelArgs = { "grpc.initial_reconnect_backoff_ms": 50, "grpc.max_reconnect_backoff_ms": 1_000 };
  try {
    return await Connection.connect({
      ...options,
      channelArgs: { ...channelArgs, "grpc.max_receive_message_length": -1, "grpc.enable_channelz": 0 },
    });
  } catch (error) {
    const cause = error instanceof Error && error.cause ? `: ${messageOf(error.cause)}` : "";
    throw new SetupError(
      `Cannot reach Temporal at ${options.address}: ${messageOf(error)}${cause}\n${advice}`,
    );
  }
}

function linker(ui: string | undefined, namespace: string): Temporal["link"] {
  return (runId) => (ui ? `${ui.replace(/\/$/, "")}/namespaces/${namespace}/workflows/${runId}` : null);
}

export async function connectEmbedded(server: EmbeddedServer): Promise<Temporal> {
  const namespace = "default";
  const options = { address: server.address };
  const connection = await connect(options, "Try again.");
  const keepForYears = { namespace, config: { workflowExecutionRetentionTtl: msToTs(RETENTION) } };
  const { config } = await connection.workflowService.describeNamespace({ namespace });
  if (String(config?.workflowExecutionRetentionTtl?.seconds) !== String(msToTs(RETENTION).seconds)) {
    await connection.workflowService.updateNamespace(keepForYears);
  }
  return {
    client: new Client({ connection, namespace }),
    namespace,
    // On loopback, gzip only takes time.
    options: { ...options, grpcCompression: { codec: "none" } },
    heartbeatSeconds: QUICK_HEARTBEAT_SECONDS,
    link: linker(server.ui, namespace),
    flush: server.flush,
    lost: server.lost,
    close: () => connection.close().finally(server.leave),
  };
}

/** Connects by Temporal's standard settings: `TEMPORAL_ADDRESS`, `TEMPORAL_NAMESPACE`, TLS and the API key. */
export async function connectRemote(): Promise<Temporal> {
  const { options, namespace } = remoteSettings(process.env);
  const heartbeatSeconds = remoteHeartbeatSeconds(process.env);
  const { error: hidden } = createScrubber([options.apiKey ?? ""]);
  const advice =
    "Check TEMPORAL_ADDRESS and the TLS and API-key settings, or unset it to use the embedded server.";
  const connection = await connect(options, advice).catch((error) => {
    throw new SetupError(hidden(messageOf(error)));
  });
  await connection.workflowService.describeNamespace({ namespace }).catch(async (error) => {
    await connection.close();
    throw new SetupError(
      `Cannot use the Temporal namespace ${namespace}: ${hidden(messageOf(error))}\n` +
        "Check TEMPORAL_NAMESPACE, and that the API key or the certificate may use it.",
    );
  });
  const cloud = /\.(tmprl\.cloud|temporal\.io):\d+$/.test(options.address)
    ? "https://cloud.temporal.io"
    : undefined;
  return {
    client: new Client({ connection, namespace }),
    namespace,
    options,
    heartbeatSeconds,
    link: linker(process.env.PAWL_TEMPORAL_UI || cloud, namespace),
    // A cluster has flushed whatever it shows.
    flush: async () => {},
    lost: new Promise(() => {}),
    close: () => connection.close(),
  };
}
