summary: With `--base`, an edit to a cacheable prefix
severity: note
why: |
  The tokens behind an edit are written again, once for each warm entry. That adds up when many long conversations are
  under way.
advice: expect the cache to be rebuilt once, and release edits to one prompt together
limits: |
  In the example, the `+` line is the base revision.
bad: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      return OpenAI().responses.create(model="gpt-5.4", instructions=f"Be kind.\n{POLICY}", input=question)
good: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      return OpenAI().responses.create(model="gpt-5.4", instructions=f"Be brief.\n{POLICY}", input=question)
