from agents import Agent, Runner
from shop import POLICY, QUESTIONS, notice


def answer(question):
    instructions = f"You help the customers of a shop.\n{notice()}\n{POLICY}"  # changes
    agent = Agent(name="Support", model="gpt-5.4", instructions=instructions)
    return Runner.run_sync(agent, question).final_output


for question in QUESTIONS:
    print(answer(question))
