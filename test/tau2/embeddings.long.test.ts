import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startEmbeddings } from "../support/embeddings.js";
import { Sandbox } from "../support/pawl.js";
import { HAS_BANKING, scriptedTau2, V101_DATA } from "../support/tau2.js";

const QUERY = "How do I freeze or unfreeze my debit card?";

test.skipIf(!HAS_BANKING).each([
  ["openai_embeddings", QUERY],
  ["qwen_embeddings_grep", expect.stringMatching(/^Instruct: .*\nQuery:How do I/)],
])("%s, held while it embeds, pays for each document once, replays and verifies", async (variant, sent) => {
  const sandbox = new Sandbox();
  onTestFinished(() => sandbox.close());
  const embeddings = await startEmbeddings();
  const found = new Set<string>();
  const scripted = await scriptedTau2({
    domain: "banking_knowledge",
    target: "idle",
    data: V101_DATA,
    folder: sandbox.folder,
    set: {
      "benchmark.task_split": undefined,
      "benchmark.retrieval_config": variant,
      "benchmark.embedder.llm": embeddings.llm,
      "agent.tool_protocol": "native",
    },
    hook({ role, body: { messages } }) {
      const result = messages.find((message) => message.role === "tool");
      if (result) found.add(result.content);
      else if (role === "target") return { toolCalls: [{ name: "KB_search", arguments: { query: QUERY } }] };
    },
  });
  onTestFinished(scripted.close);

  const flags = ["--config", scripted.config, "--run-id", "r", "--run.budget.tokens", "55000"];
  expect((await sandbox.pawl(["eval", ...flags])).stderr).toContain("budget");
  expect(embeddings.texts.length).toBeGreaterThan(0);
  expect(embeddings.texts.length).toBeLessThan(698);
  const { usage, provenance } = await sandbox.json(["resume", "r", "--run.budget.tokens", "9000000"]);

  expect(embeddings.texts.slice(698)).toEqual([sent, sent, sent]);
  expect(usage.embedder).toMatchObject({ calls: Math.ceil(698 / 32) + 3, prompt_tokens: 70_100 });
  expect(provenance.settings).toEqual({ retrieval_config: variant });
  expect([...found]).toEqual([expect.stringMatching(/^1\. .*ID: doc_.*freez/is)]);
  const archive = join(sandbox.folder, "audit.tar.gz");
  for (const command of [
    ["replay", "r"],
    ["audit", "export", "r", "--out", archive],
    ["audit", "verify", archive],
  ]) {
    expect(await sandbox.pawl(command)).toMatchObject({ status: 0 });
  }
  expect(embeddings.texts).toHaveLength(701);
});
