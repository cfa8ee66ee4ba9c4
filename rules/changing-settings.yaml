summary: A request setting that changes within a conversation and resets the cache
severity: warning
why: |
  On Claude, a change of thinking, effort or `tool_choice` loses the messages, and a change of speed or citations the
  system text too. On OpenAI, a change of reasoning effort, verbosity, `parallel_tool_calls` or service tier loses everything.
advice: choose the value once for each conversation
limits: |
  A setting that is not seen to change between turns is at most a note. The price assumes a change on every turn. A
  first image resets Claude's messages too, but only once, and is not reported.
bad: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(history, question):
      return OpenAI().responses.create(
          model="gpt-6.1-sol",
          instructions=POLICY,
          reasoning={"effort": "high" if "why" in question else "low"},
          input=[*history, {"role": "user", "content": question}],
      )
good: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(history, question):
      return OpenAI().responses.create(
          model="gpt-6.1-sol",
          instructions=POLICY,
          reasoning={"effort": "medium"},
          input=[*history, {"role": "user", "content": question}],
      )
