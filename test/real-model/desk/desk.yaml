# A desk small enough for a 1.7B model on one core. Each episode has a server of its own.
name: tiny-shop
instruction: You are a shop's support agent.
greeting: How can I help?

server:
  command: node
  args: [server.js]

world:
  env: WORLD
  snapshot: { tool: dump }

writes:
  cancel_order: {}
  refund_order: {}
handled_errors: ["^Refused: "]
