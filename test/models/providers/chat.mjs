// Chat Completions, from the types of openai 6.49, with DeepSeek's reasoning_content and Gemini's signatures.
import { argumentsOf, demand, demandOnly, inPieces, sign, tokensIn } from "./server.mjs";

export function chat() {
  const accept = (body) => {
    check(body);
    return { asChat: body, answer: (reply, number) => answer(body, reply, number) };
  };
  return { path: "/v1/chat/completions", accept };
}

const signed = (model, thought) => ({ google: { thought_signature: sign(model, thought) } });

function check({ model, messages, tools = [], stream, stream_options }) {
  demand(
    stream || !stream_options,
    "The 'stream_options' parameter is only allowed when 'stream' is enabled.",
  );
  for (const { function: named } of [...tools, ...messages.flatMap(({ tool_calls = [] }) => tool_calls)]) {
    demand(/^[\w-]{1,64}$/.test(named.name), "Invalid 'function.name': string does not match pattern.");
  }
  for (const message of messages) {
    demandOnly(message, ["role", "content", "tool_calls", "tool_call_id", "reasoning_content"]);
    const [first] = message.tool_calls ?? [];
    if (!first || !message.reasoning_content) continue;
    const expected = signed(model, message.reasoning_content);
    demand(JSON.stringify(first.extra_content) === JSON.stringify(expected), "Corrupted thought signature.");
  }
}

function answer(body, { thought, content = null, toolCalls = [], finishReason }, number) {
  const calls = toolCalls.map((call, index) => ({
    id: `call_${number}_${index}`,
    type: "function",
    function: { name: call.name, arguments: argumentsOf(call) },
    ...(thought && index === 0 && { extra_content: signed(body.model, thought) }),
  }));
  const message = { role: "assistant", content, reasoning_content: thought, tool_calls: calls[0] && calls };
  const finish_reason = finishReason ?? (calls.length > 0 ? "tool_calls" : "stop");
  const usage = { prompt_tokens: tokensIn(body.messages), completion_tokens: tokensIn(message) };
  const deltas = [
    { role: "assistant" },
    ...inPieces(thought ?? "").map((piece) => ({ content: null, reasoning_content: piece })),
    ...inPieces(content ?? "").map((piece) => ({ content: piece })),
    ...calls.flatMap((call, index) => [
      { tool_calls: [{ ...call, index, function: { name: call.function.name, arguments: "" } }] },
      ...inPieces(call.function.arguments).map((piece) => ({
        tool_calls: [{ index, function: { arguments: piece } }],
      })),
    ]),
  ];
  const chunk = (choices, rest) => ({
    id: `chatcmpl-${number}`,
    object: "chat.completion.chunk",
    choices,
    usage: null,
    ...rest,
  });
  return {
    whole: JSON.stringify({ choices: [{ index: 0, message, finish_reason }], usage }),
    events: [
      ...deltas.map((delta) => chunk([{ index: 0, delta, finish_reason: null }])),
      chunk([{ index: 0, delta: {}, finish_reason }]),
      ...(body.stream_options?.include_usage ? [chunk([], { usage })] : []),
      "[DONE]",
    ],
  };
}
