import asyncio

import litellm
from shop import POLICY, QUESTIONS, notice


async def answer(question):
    system = f"You help the customers of a shop.\n{notice()}\n{POLICY}"  # changes
    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    chunks = await litellm.acompletion(model="gpt-5.4", messages=messages, stream=True)
    return "".join([chunk.choices[0].delta.content or "" async for chunk in chunks])


async def main():
    for question in QUESTIONS:
        print(await answer(question))


asyncio.run(main())
