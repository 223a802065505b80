import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { codeOf, InputError, messageOf } from "../core/errors.js";
import { print, tell } from "../core/terminal.js";
import { withStore } from "../store/open.js";
import { interruptible } from "./exit.js";
import { createApp } from "./ui/app.js";

const LOOPBACK = "127.0.0.1";
const USUAL_PORT = 7295;

async function listen(server: Server, asked: number | undefined): Promise<void> {
  const port = asked ?? USUAL_PORT;
  try {
    await once(server.listen(port, LOOPBACK), "listening");
  } catch (error) {
    const taken = codeOf(error) === "EADDRINUSE";
    if (taken && asked === undefined) return listen(server, 0);
    throw new InputError(
      `Cannot listen on port ${port}: ${taken ? "it is in use." : messageOf(error)}\n` +
        "Choose another --port, or 0 for any free one.",
    );
  }
}

/** Serves until it is interrupted, and prints its address. */
export async function ui({ port }: { port?: string }): Promise<void> {
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) <= 65_535)) {
    throw new InputError(`--port is "${port}".\nGive a number from 1 to 65535, or 0 for any free port.`);
  }
  await withStore(async (store) => {
    const server = createServer(getRequestListener(createApp(store).fetch));
    await listen(server, port === undefined ? undefined : Number(port));
    const interrupted = once(interruptible(), "abort");
    print(`http://${LOOPBACK}:${(server.address() as AddressInfo).port}/`);
    tell("Open that in a browser. It only reads, and Ctrl-C ends it.");
    await interrupted;
    server.close();
    server.closeAllConnections();
  });
}
