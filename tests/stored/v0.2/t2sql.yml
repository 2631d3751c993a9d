format_version: 1
model: openai/example
role: analyst
today: 2025-06-15
timezone: Asia/Seoul
week_start: sunday
fiscal_year_start: 4
fiscal_year_named_for: start
questions: [questions.yml]
verified: [verified.yml]
limits:
  max_rows: 500
  timeout_seconds: 30
  max_scan_bytes: 2GB
  max_scan_rows: 1000000
  max_join_rows: 2000000
  max_plan_cost: 3000000
  max_memory_bytes: 1GB
  max_result_bytes: 10MB
  allow_unknown_estimate: true
  usd_per_tib: 5
llm:
  api_base: http://127.0.0.1:8080/v1
  instructions: Amounts are in dollars.
  json_mode: true
  temperature: 0
  cache: false
  schema_linking: false
  schema_tokens: 8000
  send_values: false
  max_looks: 1
  max_repairs: 1
  max_output_tokens: 2000
  timeout_seconds: 45
  retries: 1
  concurrency: 2
  requests_per_minute: 30
  max_question_tokens: 50000
  max_question_usd: 0.5
  max_batch_tokens: 1000000
  max_batch_usd: 5
  usd_per_million_input_tokens: 1
  usd_per_million_output_tokens: 4
access:
  sources: true
  seeds: true
  functions: [my_udf]
roles:
  analyst:
    models: [orders, "customer*"]
    sensitivity: [pii]
    target: dev
