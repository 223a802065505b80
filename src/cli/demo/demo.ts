/** A small experiment whose models are scripted, so that it runs with no key. */
export interface Demo {
  /** Starts the scripted endpoint on loopback, and writes the experiment's files into `folder`. */
  start(folder: string, log: (line: string) => void): Promise<RunningDemo>;
}

export interface RunningDemo {
  /** The experiment file. Starting again in one folder changes nothing in it but the endpoint. */
  config: string;
  close(): Promise<void>;
}
