source: the SDKs and frameworks of rules/libraries, FastAPI, Flask, Celery, discord.py and CPython 3.13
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
                values, vars, zip]
# Functions that give back the text that they are handed. So do the methods of str.
keeps-text: [aformat, cleandoc, compile, dedent, dump, dumps, fill, format_messages, from_messages, from_string,
             from_template, getvalue, indent, partial, render, render_async, safe_dump, safe_substitute, shorten,
             str, sub, substitute, to_string, Template]
# Functions that give what a file holds.
reads-files: [get_template, load, open, read, read_text, safe_load]
# Decorators of functions that run for each request or message.
handlers: [get, post, put, patch, route, api_route, websocket, task, shared_task, event, listener, "on", on_message,
           message, message_handler, entrypoint]
# Decorators of functions that a model calls.
tools: [tool, tool_plain, function_tool, kernel_function, ai_function]
# Decorators that change how a function is called, and hand it to no one.
plain-decorators: [abstractmethod, asynccontextmanager, cache, cached_property, classmethod, contextmanager,
                   lru_cache, overload, override, property, setter, staticmethod, wraps]
# Keywords by which a function that is not read is handed each part of a request.
arguments:
  system: [system, system_prompt, system_message, system_instruction]
  messages: [messages, chat_history, message_history]
  tools: [tools]
