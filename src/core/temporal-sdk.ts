import { DefaultLogger, type LogEntry, makeTelemetryFilterString, Runtime, Worker } from "@temporalio/worker";
import { packagePath } from "./paths.js";

/** The workflow code, bundled at build time: that starts in a third of the time. */
export const WORKFLOW_BUNDLE = { codePath: packagePath("dist", "workflow-bundle.js") };

/**
 * Temporal's worker with no time limit on a call into a workflow. Node.js starts a thread to watch each such call,
 * which takes longer than Pawl's workflows do: they only schedule activities.
 */
export class UnwatchedWorker extends Worker {
  protected static override createWorkflowCreator(
    ...[bundle, options, logger]: Parameters<typeof Worker.createWorkflowCreator>
  ) {
    const unwatched = { ...options, isolateExecutionTimeoutMs: undefined as never };
    return Worker.createWorkflowCreator(bundle, unwatched, logger);
  }
}

export interface SdkOptions {
  /** Takes the SDK's warnings and errors. Default: they are dropped, as the run's own record tells more. */
  log?(entry: LogEntry): void;
  /** The `host:port` at which to serve the SDK's Prometheus metrics. Default none. */
  metrics?: string;
}

let installed = false;

/** Sets up the Temporal SDK's runtime, once for each process. Signals are left to Pawl. */
export function installSdk({ log = () => {}, metrics }: SdkOptions = {}): void {
  if (installed) return;
  installed = true;
  try {
    Runtime.install({
      logger: new DefaultLogger("WARN", log),
      shutdownSignals: [],
      telemetryOptions: {
        logging: { filter: makeTelemetryFilterString({ core: "WARN", other: "ERROR" }), forward: {} },
        ...(metrics && { metrics: { prometheus: { bindAddress: metrics } } }),
      },
    });
  } catch (error) {
    // A program that uses Pawl as a library may have set up the runtime itself.
    if (!(error instanceof Error && error.name === "IllegalStateError")) throw error;
  }
}
