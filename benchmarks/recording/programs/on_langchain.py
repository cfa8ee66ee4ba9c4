import asyncio

from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
from shop import POLICY, QUESTIONS, notice

model = ChatOpenAI(model="gpt-5.4")


async def answer(question):
    system = f"You help the customers of a shop.\n{notice()}\n{POLICY}"  # changes
    prompt = ChatPromptTemplate.from_messages([("system", system), ("human", "{question}")])
    return await (prompt | model).ainvoke({"question": question})


async def main():
    for question in QUESTIONS:
        print((await answer(question)).content)


asyncio.run(main())
