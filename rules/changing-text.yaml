summary: State or other text that changes during a conversation, ahead of stable content
severity: error
why: |
  Each time a to-do list or a last result in the system prompt changes, everything behind it is paid for in full, the
  history included.
advice: move it to the newest user message, or refresh it less often
limits: |
  It reports a counter, a reply or state that each turn or a tool is seen to write; what only may change is a note. Text
  from a database or a service, as in the example, is found only with `--usage`.
bad: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(question, shop):
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": f"In stock: {shop.stock()}\n{POLICY}"},
              {"role": "user", "content": question},
          ],
      )
good: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(question, shop):
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": POLICY},
              {"role": "user", "content": f"In stock: {shop.stock()}\n{question}"},
          ],
      )
