summary: With `--base`, a change puts something that is not known to be fixed ahead of a prefix that was cacheable
severity: warning
why: |
  The other rules report a value once they know that it changes. A value from a database, a caller or another package
  may tell them nothing, whatever it is called. But if the text behind it could be cached before the change, the change
  is the moment to ask.
advice: move it to the newest user message, or say in an ignore comment why it is fixed
limits: |
  It compares two revisions, so it needs `--base`. It reports a new value or condition, one that has moved ahead of fixed
  text, and fixed text that has become such a value. It is silent where another rule reports the change to that prompt. Of the
  examples, the one that is not reported is the base revision, and the other is an edit to it.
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
