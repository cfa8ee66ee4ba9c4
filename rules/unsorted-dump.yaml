summary: A dump of a dict whose key order is not fixed
severity: warning
why: |
  A dict is written in the order in which its keys were added. If it was filled from a set or a directory listing,
  equal data can give different text.
advice: dump it with sorted keys, as `json.dumps(..., sort_keys=True)` does
limits: |
  A dump of a literal, a data model or a fixed file is not reported. If the dict's source is not seen, it is a note.
  Sorted keys do not order a list. Leave the arguments of earlier tool calls as the model wrote them.
bad: |
  import json

  from openai import OpenAI

  PLANS = {"free", "team", "business"}
  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      links = json.dumps({plan: f"/plans/{plan}" for plan in PLANS})
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": f"Links: {links}\n{POLICY}"},
              {"role": "user", "content": question},
          ],
      )
good: |
  import json

  from openai import OpenAI

  PLANS = {"free", "team", "business"}
  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      links = json.dumps({plan: f"/plans/{plan}" for plan in PLANS}, sort_keys=True)
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": f"Links: {links}\n{POLICY}"},
              {"role": "user", "content": question},
          ],
      )
