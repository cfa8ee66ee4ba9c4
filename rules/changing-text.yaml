summary: With `--usage`, text that differs between logged requests, ahead of stable content
severity: error
why: |
  Text from a service, a store or a function that is passed in cannot be judged from the source. A log of request
  bodies shows whether it changes. Each time it does, everything behind it is paid for in full.
advice: move it to the newest user message, or refresh it less often
limits: |
  It is reported only with `--usage`, and only where no other rule fits: a time is `clock-in-prefix`, an id
  `request-id-in-prefix`, and so on. A single change, or one in under 5% of the requests, is taken for an edit.
  The examples need a log in which the stock differs from call to call.
bad: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(question, shop):
      return OpenAI().chat.completions.create(
          model="gpt-4.1",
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
          model="gpt-4.1",
          messages=[
              {"role": "system", "content": POLICY},
              {"role": "user", "content": f"In stock: {shop.stock()}\n{question}"},
          ],
      )
