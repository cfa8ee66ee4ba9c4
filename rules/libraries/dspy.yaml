source: dspy 3.5.1
checked: "2026-12-31"
packages: [dspy]
objects:
  # The model is set elsewhere, with `dspy.configure`, and so is `prompt_cache`.
  - names: [dspy.Predict, dspy.ChainOfThought, dspy.ReAct]
    positional: [signature, tools]
    runs: [{methods: [__call__, acall]}]
    tools: [tools]
    # The fields and their layout come first. Demonstrations are earlier turns.
    system: [{built-in: true}, {path: signature, inner: desc}, signature.instructions, signature.__doc__]
    messages: [{history: true}]
    may-be-marked: true
  - names: [dspy.Signature, dspy.make_signature]
    positional: [signature, instructions]
  - names: [dspy.Signature.with_instructions]
    positional: [instructions]
