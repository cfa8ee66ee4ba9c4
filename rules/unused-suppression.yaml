summary: An ignore comment that silences nothing
severity: warning
why: |
  The break that the comment excused has gone or moved. Left in place, the comment would hide the next one on its line.
advice: remove the comment
limits: |
  It costs no tokens, so the finding has no price.
bad: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400  # prefixlint: ignore[clock-in-prefix] needs the time


  def answer(question):
      return OpenAI().responses.create(model="gpt-5.4", instructions=POLICY, input=question)
good: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      return OpenAI().responses.create(model="gpt-5.4", instructions=POLICY, input=question)
