# In this folder: npm install && node agent.mjs
# Then, from Pawl's folder: pawl run --config examples/vercel-ai/experiment.yaml

run:
  budget: { usd: 20 }

benchmark:
  desk: ../../config/refund-desk
  user_simulator:
    llm: &model
      model_name: openai/gpt-4.1
      api_key: ${OPENAI_API_KEY}
      temperature: 0
  judge:
    llm: *model

agent:
  name: http
  url: http://127.0.0.1:3000
  varying: ['Today is \d{4}-\d\d-\d\d']
  max_steps: 40
  llm: { <<: *model, model_name: openai/gpt-4.1-mini }

algorithm:
  name: opro
  max_steps: 4
  worker:
    llm: { <<: *model, temperature: 1 }
