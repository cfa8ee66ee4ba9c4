summary: State or other text that changes during a conversation, ahead of stable content
severity: error
why: |
  A to-do list, the last result or a count of tokens in the system prompt differs from turn to turn. Each time it
  does, everything behind it is paid for in full, the history included.
advice: move it to the newest user message, or refresh it less often
limits: |
  From source, it is state that the sending loop, a tool or a reply writes. Text from a store or a service needs
  `--usage`: there a single change, or one in under 5% of the requests, is taken for an edit. A time or an id has a
  rule of its own. The examples need a log in which the stock differs from call to call.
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
