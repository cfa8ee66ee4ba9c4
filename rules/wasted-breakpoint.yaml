summary: Markers only where the content changes, so that writes are paid for and never read
severity: warning
why: |
  Behind a fresh question, or on a reminder that is never stored, a marker makes every call pay the write premium, and
  none reads. A request-level `cache_control` marks the last block, so it does this on one-turn calls.
advice: move the marker to the last block that stays the same between requests
limits: |
  A marker on the newest message of a growing conversation is right, as is one on a document that a later block asks
  about.
bad: |
  from anthropic import Anthropic

  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      return Anthropic().messages.create(
          model="claude-sonnet-4-6",
          max_tokens=1000,
          cache_control={"type": "ephemeral"},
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
