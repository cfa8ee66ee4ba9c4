summary: Reusable text with no marker behind it, where a hit can end only at a marker
severity: warning
why: |
  Claude stores an entry only at a marker. With none, every call pays in full for text that a read would cost a tenth
  of. With one only on the system text, the history behind it is never cached. With one only on the last message, each
  new conversation pays for the system text again. From GPT-5.6 on, a hit ends at a marker or at the end of a message,
  so fixed text that shares its message with the question is written on every call and never read.
advice: put a marker behind the last fixed block and, in a conversation, another on the newest message
limits: |
  It needs a call whose arguments are seen, with no code on the way that could add a marker. A write costs more than
  plain input, so a prompt that is sent less often than the cache lives is cheaper without one. `--fix` adds a marker
  only for a model that is known to accept it.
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
