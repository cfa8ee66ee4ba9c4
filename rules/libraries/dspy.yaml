source: dspy 3.5.1
checked: "2026-12-31"
packages: [dspy]
objects:
  # The model is set elsewhere, with `dspy.configure`, and so is `prompt_cache`.
  - names: [dspy.Predict, dspy.ChainOfThought, dspy.ReAct, dspy.ProgramOfThought, dspy.CodeAct]
    positional: [signature, tools]
    runs: [{methods: [__call__, acall]}]
    tools: [tools]
    signature: signature
    system: [signature]
    # Demonstrations are earlier turns, and so is a `dspy.History`.
    messages: [{path: run.history.messages, history: true}]
    may-be-marked: true
