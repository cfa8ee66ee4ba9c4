summary: A window that drops the oldest message on every turn
severity: warning
why: |
  Once a conversation outgrows the window, each turn starts at a new message, so the whole history is paid for in full
  just when it is longest.
advice: evict history in large steps, so that its start stays the same for many turns
limits: |
  The code is replayed on a model conversation of about 150 messages and 60,000 tokens, and is a window if its start
  moves on at least half of the turns. It must also be seen to run whenever a request is sent or a turn is added: a cut
  for a command, a tool, a resumed session, a failure or a summary is a note, as is a limit that is off or not
  reached. Where it cannot be replayed, `history[-n:]` is taken for a window. So is a query for the newest rows, in
  SQL, SQLAlchemy or Redis, whose limit is seen.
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
