summary: A marker that the API rejects or ignores
severity: error
why: |
  Each API has its own marker: `cache_control` in a content block for Anthropic, a `cachePoint` item for Bedrock
  Converse, and `prompt_cache_breakpoint` in a content part from GPT-5.6 on. Another key, place, type or TTL does
  nothing, or fails the request. So do a fifth marker on Claude, as when one is stored with each message; a one-hour
  marker behind a five-minute one; a marker on a model with no cache; and system text or tools beside a Gemini
  `cached_content`.
advice: use the API's own marker, at most four times, and put those with the longer TTL first
limits: |
  It has no price, since a rejected request is not billed. What depends on the model is reported only where the call
  names it.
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
