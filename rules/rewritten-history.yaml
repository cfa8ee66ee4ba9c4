summary: An edit to, or an insertion before, messages that were already sent
severity: warning
why: |
  Shortening an old tool result, or inserting a message, ends the shared prefix there. If that point moves with each
  turn, the messages behind it are paid for again each time.
advice: only append to sent messages, and compact them rarely, in large steps
limits: |
  A warning needs an edit that is seen to run on each turn, and changes what was sent on at least half of them. An edit
  that waits for certain content, such as an image, is not seen.
bad: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(history, question):
      for message in history[:-10]:
          if message["role"] == "tool":
              message["content"] = "[removed]"
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": POLICY},
              *history,
              {"role": "user", "content": question},
          ],
      )
good: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(history, question):
      for message in history[: len(history) // 50 * 50]:
          if message["role"] == "tool":
              message["content"] = "[removed]"
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": POLICY},
              *history,
              {"role": "user", "content": question},
          ],
      )
