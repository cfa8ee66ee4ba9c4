summary: With `--base`, an edit to a cacheable prefix
severity: note
why: |
  After an edit, the tokens behind it must be written to the cache again, once for each entry that was warm. That is
  small for one shared prompt, and larger when many long conversations are under way.
advice: expect the cache to be rebuilt once, and release edits to one prompt together
limits: |
  It compares two revisions, so it needs `--base`. Of the examples, the one that is not reported is the base
  revision, and the other is an edit to it.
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
