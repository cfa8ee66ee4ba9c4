# The reasons that providers give for a miss, from the types of anthropic 2.25.0 and openai 3.77.0 (2027-01-02).
miss-reasons:
  model_changed:
    cause: the model changed
    step: Keep one model for a whole conversation; look for a router, a fallback or an A/B test.
  tools_changed:
    cause: the tools changed
    step: Send the same tools in the same order each time. `prefixlint check --usage LOG` looks for the line.
  system_changed:
    cause: the system text changed
    step: Move what changes to the newest user message. `prefixlint check --usage LOG` looks for the line.
  messages_changed:
    cause: earlier messages changed
    step: Only append to the history. `prefixlint check --usage LOG` looks for the line that edits it.
  input_changed:
    cause: the instructions or earlier input changed
    step: Move what changes to the newest user message. `prefixlint check --usage LOG` looks for the line.
  prompt_cache_key_changed:
    cause: the cache key changed
    step: Give requests that share a prefix the same prompt_cache_key.
  text_format_changed:
    cause: the output format changed
    step: Keep one output schema for a whole conversation.
  reasoning_effort_changed:
    cause: the reasoning effort changed
    step: Keep one reasoning effort for a whole conversation.
  verbosity_changed:
    cause: the verbosity changed
    step: Keep one verbosity for a whole conversation.
  service_tier_changed:
    cause: the service tier changed
    step: Keep one service tier for a whole conversation.
  context_compacted:
    cause: the history was compacted
    step: Compact less often, since each time rebuilds the cache.
  # These say only that nothing was compared.
  previous_message_not_found: null
  unavailable: null
