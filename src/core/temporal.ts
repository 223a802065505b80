import type { Client } from "@temporalio/client";
import type { NativeConnectionOptions } from "@temporalio/worker";

/** A Temporal cluster, embedded or the user's own, and a client of it. */
export interface Temporal {
  client: Client;
  namespace: string;
  /** What a worker connects with. */
  options: NativeConnectionOptions;
  /** How long an activity of a new workflow may be silent before another worker takes it over. */
  heartbeatSeconds: number;
  /** A run's page in Temporal's web UI, where its address is known. */
  link(runId: string): string | null;
  /** Makes the histories so far outlast a power cut. Call it before the store records that history has something. */
  flush(): Promise<void>;
  /** Rejects if the embedded server is lost for good. */
  lost: Promise<never>;
  close(): Promise<void>;
}
