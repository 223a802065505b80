# A search on τ²-bench's telecom domain, with its native splits: 74 train tasks and 40 test tasks.
# See what it would do, and roughly cost, with: pawl run --config config/telecom.yaml --plan
#
# Paths start from this file. ${NAME} is an environment variable. Any key can be given as a flag too,
# as in --benchmark.domain airline.

run:
  output_dir: ./runs        # gets <run id>/result.json
  concurrency: 8            # episodes at once
  budget:
    usd: 100                # the search stops early enough to leave the sealed test its share

benchmark:
  name: tau2
  domain: telecom           # airline, retail or telecom; retail needs the judge below
  task_split: base          # the pool
  split: auto               # the native train and test tasks, which an official test needs
  # limit: 20               # fewer tasks, for a first try
  seed: 0
  trials: 1                 # episodes for each train task
  test_trials: 4            # episodes for each test task; more trials can show a smaller gain
  # python: ~/tau2-bench/.venv/bin/python   # the reference engine, which an official test needs
  user_simulator:           # plays the customer
    llm:
      model_name: openai/gpt-4.1-2025-04-14
      # api: chat           # as τ² itself calls its simulator, with a seed
      api_key: ${OPENAI_API_KEY}
      temperature: 0
  # judge:                  # grades natural-language criteria
  #   llm:
  #     model_name: openai/gpt-4.1-2025-04-14
  #     api_key: ${OPENAI_API_KEY}
  #     temperature: 0

agent:                      # the Target, whose instruction is improved
  # instruction_file: ./instruction.md      # the baseline; by default, τ²'s own instruction
  tool_protocol: text       # or native, for real function calls
  max_steps: 200            # in one conversation
  llm:
    model_name: openai/gpt-4.1-mini         # as LiteLLM names it: anthropic/…, gemini/…, ollama/…
    # api: responses        # the best for OpenAI's models; anthropic for Claude; chat for all others
    api_key: ${OPENAI_API_KEY}
    temperature: 0
    # base_url: http://localhost:8000/v1    # any OpenAI-compatible server
    # price: 0              # or { input: 0.4, output: 1.6 } per million tokens, where Pawl knows none

algorithm:
  name: playbook            # keeps the baseline, and adds rules that earn their place
  max_metric_calls: 400     # the most episodes before the test; more can find more
  # name: gepa              # rewrites the instruction, from a few conversations at a time
  # name: opro              # rewrites it from earlier instructions and their scores; with it, set:
  # selection: race         #   to drop losing candidates early
  # num_candidates: 4       #   in each round
  max_instruction_chars: 6000
  worker:                   # the optimiser, which proposes the changes
    llm:
      model_name: openai/gpt-4.1
      # api: responses
      api_key: ${OPENAI_API_KEY}
      temperature: 1
