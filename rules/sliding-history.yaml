summary: A window that drops the oldest message on every turn
severity: warning
why: |
  Once a conversation outgrows the window, each turn starts its history at a new message. No earlier request
  began that way, so the whole history is paid for in full on every turn, just when it is longest.
advice: evict history in large steps, so that its start stays the same for many turns
limits: |
  The code that prepares the history is replayed on a model conversation of about 150 messages and 60,000 tokens,
  with the numbers that its defaults and callers give. It is a window if its start moves on at least half of the
  turns. A limit that is off or that this conversation does not reach, a cut after a failure, and one whose dropped
  messages are summarised are notes. Where the replay does not get there, `history[-n:]` is taken for a window.
  The tools and the system text ahead of the history are still read from the cache. The length of a conversation
  is not in the source, so the price needs `history-tokens`.
bad: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(history, question):
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": POLICY},
              *history[-40:],
              {"role": "user", "content": question},
          ],
      )
good: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(history, question):
      start = max(0, len(history) - 20) // 20 * 20
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": POLICY},
              *history[start:],
              {"role": "user", "content": question},
          ],
      )
