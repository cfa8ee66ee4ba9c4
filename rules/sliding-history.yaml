summary: A window that drops the oldest message on every turn
severity: warning
why: |
  Once a conversation outgrows the window, each turn starts its history at a new message. No earlier request
  began that way, so the whole history is paid for in full on every turn, just when it is longest.
advice: evict history in large steps, so that its start stays the same for many turns
limits: |
  The tools and the system text ahead of the history are still read from the cache. The length of a conversation
  is not in the source, so the price needs `history-tokens`. A limit that few conversations reach, a short
  excerpt for another call, and a window that is not seen among a request's messages are notes.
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
