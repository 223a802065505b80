import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { digest } from "../../src/core/digest.js";

const DIMENSIONS = 256;

/** Counts a text's words in buckets, so that texts which share words are close. */
function vectorOf(text: string): number[] {
  const vector = Array(DIMENSIONS).fill(0);
  for (const word of new Set(text.toLowerCase().match(/\w+/g)))
    vector[Number.parseInt(digest(word).slice(0, 2), 16)]++;
  return vector;
}

/** OpenAI's `POST /embeddings`, with scripted vectors. It lists them last first, as their `index` allows. */
export async function startEmbeddings() {
  const texts: string[] = [];
  const server = createServer(async (request, response) => {
    const { input, model } = (await json(request)) as { input: string[]; model: string };
    if (request.url !== "/v1/embeddings") return response.writeHead(404).end("{}");
    texts.push(...input);
    const data = input
      .map((text, index) => ({ object: "embedding", index, embedding: vectorOf(text) }))
      .reverse();
    const usage = { prompt_tokens: 100 * input.length, total_tokens: 100 * input.length };
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ object: "list", data, model, usage }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    texts,
    vectorOf,
    llm: { model_name: "scripted-embedder", base_url: url, price: { input: 1, output: 0 } },
  };
}
