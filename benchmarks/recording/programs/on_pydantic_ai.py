from pydantic_ai import Agent
from shop import POLICY, QUESTIONS, notice

agent = Agent("openai:gpt-5.4")


@agent.instructions
def instructions():
    return f"You help the customers of a shop.\n{notice()}\n{POLICY}"  # changes


for question in QUESTIONS:
    print(agent.run_sync(question).output)
