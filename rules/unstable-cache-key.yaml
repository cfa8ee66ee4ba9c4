summary: A `prompt_cache_key` or cache salt that changes with each request
severity: error
why: |
  Requests with different keys reach different caches, so a fresh uuid or a hash of the growing conversation gives
  each an empty one. Before GPT-5.6, `user` stands in for a missing key.
advice: use one key for all requests that share a prefix, such as the prompt's name or the conversation's id
limits: |
  A key for each user or conversation is a usual choice, and is not reported.
bad: |
  import uuid

  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      return OpenAI().responses.create(
          model="gpt-5.4", instructions=POLICY, input=question, prompt_cache_key=uuid.uuid4().hex
      )
good: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      return OpenAI().responses.create(
          model="gpt-5.4", instructions=POLICY, input=question, prompt_cache_key="refund-policy"
      )
