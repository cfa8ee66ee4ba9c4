summary: An edit to, or an insertion before, messages that were already sent
severity: warning
why: |
  The cache holds the conversation as it was sent. Shortening an old tool result, or inserting a message ahead of
  old ones, ends the shared prefix at that point. When the point moves with each turn, the messages behind it are
  paid for again on each turn.
advice: only append to sent messages, and compact them rarely, in large steps
limits: |
  The code is replayed on a model conversation, as for `sliding-history`, and must change what was already sent on
  at least half of the turns. That includes a system message that is stored and then added again. An edit that gives
  the same text on every turn, such as cutting every tool result to one length, keeps the prefix. An edit that waits
  for content which the model conversation lacks, such as an image, is not seen.
bad: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(history, question):
      for message in history[:-10]:
          if message["role"] == "tool":
              message["content"] = "[removed]"
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": POLICY},
              *history,
              {"role": "user", "content": question},
          ],
      )
good: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(history, question):
      for message in history[: len(history) // 50 * 50]:
          if message["role"] == "tool":
              message["content"] = "[removed]"
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": POLICY},
              *history,
              {"role": "user", "content": question},
          ],
      )
