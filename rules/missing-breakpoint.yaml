summary: A reusable prefix with no marker, on a provider that caches only with one
severity: warning
why: |
  Claude caches nothing unless the request asks for it. A long, stable prefix with no marker is paid for in full on
  every call, where a read would cost a tenth of that or less.
advice: mark the last stable block with `cache_control`, or with a `cachePoint` on Bedrock Converse
limits: |
  It needs a request whose blocks are seen, with no wrapper that could add a marker. A write costs more than plain
  input, so a prompt that is sent less often than the cache lives is cheaper without one.
bad: |
  from anthropic import Anthropic

  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      return Anthropic().messages.create(
          model="claude-sonnet-4-6",
          max_tokens=1000,
          system=POLICY,
          messages=[{"role": "user", "content": question}],
      )
good: |
  from anthropic import Anthropic

  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      return Anthropic().messages.create(
          model="claude-sonnet-4-6",
          max_tokens=1000,
          system=[{"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral"}}],
          messages=[{"role": "user", "content": question}],
      )
