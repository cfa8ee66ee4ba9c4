summary: Two long prompts that would share a cache but for spacing, punctuation or an early word
severity: note
why: |
  One early difference gives each copy of a prompt its own entry, kept warm by only part of the traffic.
advice: build both prompts from one shared text, and put what differs behind it
limits: |
  Caches are separate for each model, and two busy prompts gain little from sharing one.
bad: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer_chat(question):
      return OpenAI().responses.create(model="gpt-5.4", instructions=f"Be brief.\n{POLICY}", input=question)


  def answer_email(question):
      return OpenAI().responses.create(model="gpt-5.4", instructions=f"Be brief!\n{POLICY}", input=question)
good: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400
  INSTRUCTIONS = f"Be brief.\n{POLICY}"


  def answer_chat(question):
      return OpenAI().responses.create(model="gpt-5.4", instructions=INSTRUCTIONS, input=question)


  def answer_email(question):
      return OpenAI().responses.create(model="gpt-5.4", instructions=INSTRUCTIONS, input=question)
