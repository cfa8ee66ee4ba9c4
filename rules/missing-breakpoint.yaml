summary: Reusable text with no marker behind it, where a hit can end only at a marker
severity: warning
why: |
  Claude stores an entry only at a marker: the system text needs one to be shared between conversations, and the
  history needs another. From GPT-5.6, a hit ends at a marker or a message end, so fixed text in the question's
  message is written on every call and never read.
advice: put a marker behind the last fixed block and, in a conversation, another on the newest message
limits: |
  It is not reported if unread code or arguments could add a marker. A prompt that is sent less often than the cache
  lives is cheaper without one, and gets a note.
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
