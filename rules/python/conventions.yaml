source: the SDKs and frameworks of rules/libraries, FastAPI, Flask, Celery, Taskiq, Ray, discord.py and CPython 3.13
checked: "2027-01-02"
# What each role of a message is called.
roles:
  system: [system, developer]
  user: [user, human]
  assistant: [assistant, ai, model]
  tool: [tool, function]
# Where a message keeps its text.
content: [content, contents, parts, text, blocks]
# The last word of a class of messages, as in SystemMessage and UserPromptPart.
message-classes: [message, msg, part, param]
# Keys that put a cache marker on what holds them.
markers: [cache_control, cachePoint, prompt_cache_breakpoint, cache_control_injection_points, CachePoint,
          create_cache_point, cacheControl, cache-control, cache_point, promptCacheBreakpoint]
# Functions and methods that give back what they are handed, or its members.
keeps-members: [asdict, cast, chain, copy, deepcopy, deque, dict, enumerate, filter, from_iterable, frozenset, gather,
                get, items, iter, keys, list, map, model_copy, model_dump, next, pop, reversed, set, sorted, tuple,
                values, vars, zip, async_to_sync, database_sync_to_async, sync_to_async]
# Functions that give back the text that they are handed. So do the methods of str.
keeps-text: [aformat, cleandoc, compile, dedent, dump, dumps, fill, format_messages, from_messages, from_string,
             from_template, getvalue, indent, partial, render, render_async, safe_dump, safe_substitute, shorten,
             str, sub, substitute, to_string, Template]
# Functions that give what they are handed as another kind of value.
parses: [abs, float, int, literal_eval, loads, max, min, model_validate, model_validate_json, repr, round, sum]
# Functions that give what a file holds.
reads-files: [get_template, load, open, read, read_text, safe_load]
# Calls that wait for what a user says, besides `input` and names that end in `_input`.
waits: [prompt, prompt_async, ask, readline, listen, recv, receive, receive_text, receive_json]
# Decorators of functions that a server runs for each request, whoever sends it.
endpoints: [get, post, put, patch, route, api_route, websocket, shared_task]
# Decorators of other functions that run for each message. A program with one user may have these too.
handlers: [task, event, listener, "on", on_message, message, message_handler, entrypoint]
# Functions that make an object of their own library, as a class does.
factories: [logging.getLogger, re.compile, regex.compile, structlog.get_logger]
# Makers of random generators, each with the module whose functions are named like its methods.
generators: {random.Random: random, numpy.random.default_rng: numpy.random, numpy.random.RandomState: numpy.random}
# Marks on a parameter, which name the function that makes its value for each request.
injects: [Depends]
# Methods of a task that have a worker call it with their arguments.
queues: [delay, kiq, remote]
# Decorators of functions that a model calls.
tools: [tool, tool_plain, function_tool, kernel_function, ai_function]
# Keywords by which a function that is not read is handed each part of a request.
arguments:
  system: [system, system_prompt, system_message, system_instruction]
  messages: [messages, chat_history, history, history_messages, message_history]
  tools: [tools]
  question: [prompt, user_prompt]
# A call outside the project is listed as a possible call to a model if a word of its name is in `sends`, and it is
# handed messages or a system text, or else one of `model-arguments` with one of `model-inputs`.
sends: [achat, acomplete, acompletion, acreate, agenerate, ainvoke, arun, ask, astream, call, chat, complete, completion,
        converse, create, generate, infer, inference, invoke, post, predict, query, request, respond, run, send, stream]
# For these, the name of a positional argument counts too.
asks: [achat, acomplete, agenerate, chat, complete, converse, generate]
model-arguments: [model, model_id, model_name, max_tokens, max_new_tokens, temperature]
model-inputs: [contents, instructions, prompt, system]
# The lists below are a last resort for code that is not read. Each matches whole words of a name.
# Calls that fetch something by a key or a query. They do not give back what they are handed.
looks-up: [aget, ainvoke, call, create, execute, fetch, find, get, invoke, load, lookup, post, query, read, request, run,
           search, select]
# Calls that give the texts which best fit a question.
searches: [aretrieve, asearch, recall, retrieve, search]
# Other words in the names of such calls.
finds-by-meaning: [aquery, memories, query, rag, relevant, retrieval, retriever, similar, similarity]
# Calls that make an object or pass a judgement, so that their result is no retrieved text.
finds-no-text: [check, classify, client, count, detect, factory, has, instance, is, make, new, should, validate]
# Objects that hold what is set once for a deployment.
settings: [cfg, conf, config, env, environ, setting, settings]
# Endings of names for what the user has just said.
questions: [query, question, user_input, user_message, user_text, utterance]
# Likewise, for an argument of a request handler.
said: [message, msg, prompt, query, question, text]
# What steers many calls alike.
steers: [agent, agents, base, categories, count, criteria, example, examples, format, functions, goal, guidance,
         guideline, guidelines, instruction, instructions, labels, lang, language, limit, locale, max, min, mission, mode,
         model, name, num, persona, prefix, role, rule, rules, schema, section, skill, skills, standard, standards, style,
         suffix, system, tags, template, tone, tool, tools, toolset, toolsets, type]
