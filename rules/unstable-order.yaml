summary: A set, directory listing, completion order or MCP tool list ahead of stable content
severity: error
why: |
  The members are the same each time, but their order is not. A set of strings is ordered by a hash that Python
  salts for each process, and a directory is listed in whatever order the file system keeps. Each worker then
  has a cache of its own, which a restart or a deployment throws away. Results gathered as they complete can
  come in another order on every request.
advice: sort it before it enters the prompt
limits: |
  An order that holds for the life of a process is a warning. A length or a membership test takes nothing from
  the order, and is not reported. One machine mostly lists a folder in the same order, so a listing costs most
  where many machines serve the traffic.
bad: |
  from openai import OpenAI

  LANGUAGES = {"English", "French", "German"}
  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      languages = ", ".join(LANGUAGES)
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": f"You speak {languages}.\n{POLICY}"},
              {"role": "user", "content": question},
          ],
      )
good: |
  from openai import OpenAI

  LANGUAGES = {"English", "French", "German"}
  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      languages = ", ".join(sorted(LANGUAGES))
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": f"You speak {languages}.\n{POLICY}"},
              {"role": "user", "content": question},
          ],
      )
sources:
  - what: the order of a set
    kind: order
    changes: process
    calls: [builtins.frozenset, builtins.set]
  - what: the order of a directory listing
    mostly-stable: true
    kind: order
    changes: process
    calls:
      - aiofiles.os.listdir
      - aiofiles.os.scandir
      - glob.glob
      - glob.iglob
      - os.fwalk
      - os.listdir
      - os.scandir
      - os.walk
      - pathlib.Path.walk
    methods: [glob, iterdir, rglob]
  - what: the order of completion
    kind: order
    calls: [asyncio.as_completed, concurrent.futures.as_completed]
    methods: [imap_unordered]
  - what: the order of an MCP server's tools
    mostly-stable: true
    kind: order
    changes: process
    methods: [list_tools]
