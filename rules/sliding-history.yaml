summary: A window that drops the oldest message on every turn
severity: warning
why: |
  Once a conversation outgrows the window, each turn starts at a new message, so the whole history is paid for in full
  just when it is longest.
advice: evict history in large steps, so that its start stays the same for many turns
limits: |
  It covers cuts in Python, and limits in SQL, SQLAlchemy or Redis queries. A warning needs a cut that is seen to run on
  each turn, and moves the start on at least half the turns of a simulated conversation (about 150 messages and 60,000
  tokens). A cut that runs only now and then, or whose limit is off or not reached, is a note.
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
