summary: Too many markers, or TTLs in an order that the API rejects
severity: error
why: |
  Anthropic and Bedrock accept four markers in a request, a request-level one included, and require every one-hour
  marker to come before every five-minute marker. The order is tools, system, messages. A request that breaks
  either rule fails with HTTP 400.
advice: use at most four markers, and put those with the longer TTL first
limits: |
  The request fails instead of costing more, so the finding has no price.
bad: |
  from anthropic import Anthropic

  POLICY = "Refunds take five working days. " * 400
  CATALOGUE = "The oak desk ships in two boxes. " * 400


  def answer(question):
      return Anthropic().messages.create(
          model="claude-sonnet-4-6",
          max_tokens=1000,
          system=[
              {"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral"}},
              {"type": "text", "text": CATALOGUE, "cache_control": {"type": "ephemeral", "ttl": "1h"}},
          ],
          messages=[{"role": "user", "content": question}],
      )
good: |
  from anthropic import Anthropic

  POLICY = "Refunds take five working days. " * 400
  CATALOGUE = "The oak desk ships in two boxes. " * 400


  def answer(question):
      return Anthropic().messages.create(
          model="claude-sonnet-4-6",
          max_tokens=1000,
          system=[
              {"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral", "ttl": "1h"}},
              {"type": "text", "text": CATALOGUE, "cache_control": {"type": "ephemeral"}},
          ],
          messages=[{"role": "user", "content": question}],
      )
