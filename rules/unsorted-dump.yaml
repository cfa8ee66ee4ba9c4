summary: A dump of a dict whose key order is not fixed
severity: warning
why: |
  `json.dumps`, `str` and an f-string write a dict in the order in which its keys were added. When the dict
  comes from a store or a response, or was filled in an unstable order, equal data can give different text,
  and everything behind it misses the cache.
advice: dump it with sorted keys, as `json.dumps(..., sort_keys=True)` does
limits: |
  A dump of a literal, a model, a schema or a fixed file is stable, and is not reported. Sorted keys do not order
  a list inside the dict. Leave the arguments of replayed tool calls as the model wrote them: sorting those
  changes history that was already sent.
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
