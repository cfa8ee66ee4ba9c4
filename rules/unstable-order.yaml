summary: A set, directory listing or completion order ahead of stable content
severity: error
why: |
  A set of strings is ordered anew in each process, and a listing by each file system, so each worker has a cache of
  its own. Results gathered as they complete can differ on every request.
advice: sort it before it enters the prompt
limits: |
  An order that holds for the life of a process is a warning. A length or a membership test is not reported, nor a list
  that is sorted further on.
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
    kind: listing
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
    kind: arrival
    calls: [asyncio.as_completed, concurrent.futures.as_completed]
    methods: [imap_unordered]
