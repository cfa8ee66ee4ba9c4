summary: With `--base`, a change puts something that is not known to be fixed ahead of a prefix that was cacheable
severity: warning
why: |
  The source may not show whether a value from a database, a caller or another package changes. If it does, the text
  behind it is no longer cached.
advice: move it to the newest user message, or say in an ignore comment why it is fixed
limits: |
  It is silent where another rule reports the change. In the example, the `+` line is the base revision.
bad: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(desk, question):
      return OpenAI().responses.create(model="gpt-5.4", instructions=f"{desk.banner()}\n{POLICY}", input=question)
good: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(desk, question):
      return OpenAI().responses.create(model="gpt-5.4", instructions=POLICY, input=f"{desk.banner()}\n{question}")
