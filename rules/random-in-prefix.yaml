summary: A uuid, random value, nonce, temporary path, object address or shuffle ahead of stable content
severity: error
why: |
  Nothing behind a random value is ever read from the cache, though each request may pay to write it.
advice: move it to the newest user message, or leave it out of the prompt
limits: |
  A value that is drawn once for a process or a conversation is a warning. A generator that is given a seed, such as
  `random.Random(7)`, is not reported.
bad: |
  import uuid

  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": f"Case {uuid.uuid4()}.\n{POLICY}"},
              {"role": "user", "content": question},
          ],
      )
good: |
  import uuid

  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": POLICY},
              {"role": "user", "content": f"Case {uuid.uuid4()}.\n{question}"},
          ],
      )
sources:
  # uuid3 and uuid5 are hashes of their arguments.
  - what: a uuid
    calls:
      - fastuuid.uuid4
      - fastuuid.uuid7
      - shortuuid.random
      - shortuuid.ShortUUID.random
      - shortuuid.ShortUUID.uuid
      - shortuuid.uuid
      - uuid.uuid1
      - uuid.uuid4
      - uuid.uuid6
      - uuid.uuid7
      - uuid6.uuid6
      - uuid6.uuid7
      - uuid_extensions.uuid7
      - uuid_extensions.uuid7str
      - uuid_utils.compat.uuid4
      - uuid_utils.compat.uuid7
      - uuid_utils.uuid1
      - uuid_utils.uuid4
      - uuid_utils.uuid6
      - uuid_utils.uuid7
    commands: [uuidgen]
  - what: a random id
    calls:
      - cuid.cuid
      - cuid2.Cuid.generate
      - email.utils.make_msgid
      - nanoid.generate
      - nanoid.non_secure_generate
      - ulid.new
      - ulid.ULID
      - ulid.ulid
    names: [random_id, random_uuid]
  - what: a random value
    calls:
      - Crypto.Random.get_random_bytes
      - django.utils.crypto.get_random_string
      - numpy.random.beta
      - numpy.random.binomial
      - numpy.random.bytes
      - numpy.random.choice
      - numpy.random.exponential
      - numpy.random.normal
      - numpy.random.poisson
      - numpy.random.rand
      - numpy.random.randint
      - numpy.random.randn
      - numpy.random.random
      - numpy.random.random_sample
      - numpy.random.sample
      - numpy.random.standard_normal
      - numpy.random.uniform
      - os.getrandom
      - os.urandom
      - random.betavariate
      - random.binomialvariate
      - random.choice
      - random.choices
      - random.expovariate
      - random.gammavariate
      - random.gauss
      - random.getrandbits
      - random.lognormvariate
      - random.normalvariate
      - random.paretovariate
      - random.randbytes
      - random.randint
      - random.random
      - random.randrange
      - random.sample
      - random.SystemRandom
      - random.triangular
      - random.uniform
      - random.vonmisesvariate
      - random.weibullvariate
      - secrets.choice
      - secrets.randbelow
      - secrets.randbits
      - secrets.SystemRandom
      - secrets.token_bytes
      - secrets.token_hex
      - secrets.token_urlsafe
      - ssl.RAND_bytes
    names: [cache_buster, nonce, random_number, random_string, random_suffix, random_token]
  - what: the shuffled order
    kind: order
    calls:
      - numpy.random.permutation
      # These two reorder their first argument, and return nothing.
      - numpy.random.shuffle
      - random.shuffle
  - what: a temporary path
    calls:
      - tempfile.mkdtemp
      - tempfile.mkstemp
      - tempfile.mktemp
      - tempfile.NamedTemporaryFile
      - tempfile.TemporaryDirectory
    commands: [mktemp]
  - what: an object's address
    calls: [builtins.id]
  - what: the process id
    changes: process
    calls: [os.getpid, os.getppid]
  - what: a thread id
    changes: process
    calls: [threading.get_ident, threading.get_native_id]
  - what: a salted hash
    changes: process
    calls: [builtins.hash]
