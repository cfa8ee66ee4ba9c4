summary: Tools or an output schema chosen anew for each turn
severity: warning
why: |
  Tools come first in a request, so changing one loses the system text and the whole history. To offer fewer, use
  `allowed_tools` in OpenAI's `tool_choice`, or `defer_loading` on Claude.
advice: send the same tools on every turn
limits: |
  A warning needs a choice that depends on the question, a reply or state on each turn. Tools that are chosen once for a
  conversation are at most a note, and those chosen by configuration are not reported.
bad: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400
  TOOLS = [{"type": "function", "name": "refund"}, {"type": "function", "name": "track"}]


  def answer(history, question):
      return OpenAI().responses.create(
          model="gpt-5.4",
          tools=[tool for tool in TOOLS if tool["name"] in question],
          instructions=POLICY,
          input=[*history, {"role": "user", "content": question}],
      )
good: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400
  TOOLS = [{"type": "function", "name": "refund"}, {"type": "function", "name": "track"}]


  def answer(history, question):
      allowed = [tool for tool in TOOLS if tool["name"] in question]
      return OpenAI().responses.create(
          model="gpt-5.4",
          tools=TOOLS,
          tool_choice={"type": "allowed_tools", "mode": "auto", "tools": allowed},
          instructions=POLICY,
          input=[*history, {"role": "user", "content": question}],
      )
