summary: A marked prefix that is shorter than the model's minimum
severity: warning
why: |
  Below the minimum, the provider ignores the marker without an error. Minimums differ within a family, so a change of
  model can switch caching off.
advice: move more of the fixed text ahead of the marker, or remove the marker
limits: |
  It is reported only if the whole prefix is seen. The finding says whether a longer prompt would pay.
bad: |
  from anthropic import Anthropic

  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      return Anthropic().messages.create(
          model="claude-haiku-4-5",  # Caches from 4,096 tokens.
          max_tokens=1000,
          system=[{"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral"}}],
          messages=[{"role": "user", "content": question}],
      )
good: |
  from anthropic import Anthropic

  POLICY = "Refunds take five working days. " * 400
  CATALOGUE = "The oak desk ships in two boxes. " * 400


  def answer(question):
      return Anthropic().messages.create(
          model="claude-haiku-4-5",
          max_tokens=1000,
          system=[
              {"type": "text", "text": POLICY},
              {"type": "text", "text": CATALOGUE, "cache_control": {"type": "ephemeral"}},
          ],
          messages=[{"role": "user", "content": question}],
      )
