source: llama-index-core 0.14.26
checked: "2026-12-31"
packages: [llama_index]
messages:
  - {names: [llama_index.core.llms.ChatMessage], positional: [content]}
templates:
  - &text
    names: [llama_index.core.prompts.PromptTemplate]
    positional: [template]
    text: template
    variables: [function_mappings]
    copies: [{methods: [partial_format]}]
    fills: [format, format_messages]
  - {<<: *text, names: [llama_index.core.prompts.RichPromptTemplate], positional: [template_str], text: template_str,
     syntax: jinja}
  - <<: *text
    names: [llama_index.core.prompts.ChatPromptTemplate, llama_index.core.prompts.ChatPromptTemplate.from_messages]
    positional: [message_templates]
    text: message_templates
    fills-objects: true
objects:
  # Each provider's class is in a package of its own, which was not read. They extend this one.
  - &model
    names: [llama_index.core.llms.LLM]
    positional: [model]
    runs:
      - {methods: [chat, achat, stream_chat, astream_chat], positional: [messages]}
      - {methods: [complete, acomplete, stream_complete, astream_complete, predict, apredict], positional: [prompt]}
      - {methods: [structured_predict, astructured_predict], positional: [output_cls, prompt]}
    schema: [run.output_cls]
    messages: [run.messages, run.prompt]
    variables: [run]
    adds-markers: &markers [cache_idx, {mentions: [CachePoint, cache_idx]}]
  - {<<: *model, names: [llama_index.llms.openai.OpenAI, llama_index.llms.openai.OpenAIResponses], platform: openai}
  - {<<: *model, names: [llama_index.llms.anthropic.Anthropic], platform: anthropic}
  - {<<: *model, names: [llama_index.llms.azure_openai.AzureOpenAI], platform: azure}
  - {<<: *model, names: [llama_index.llms.bedrock_converse.BedrockConverse], platform: bedrock}
  - {<<: *model, names: [llama_index.llms.google_genai.GoogleGenAI], platform: gemini}
  - {<<: *model, names: [llama_index.llms.ollama.Ollama], platform: ollama}
  - names: [llama_index.core.memory.Memory, llama_index.core.memory.Memory.from_defaults]
  - names: [llama_index.core.agent.workflow.FunctionAgent, llama_index.core.agent.workflow.ReActAgent]
    runs: [{methods: [run], positional: [user_msg]}]
    model: [llm]
    tools:
      - tools
      - when: [tool_retriever]
        injects:
          rule: changing-tools
          what: the choice of tools
          advice: send all the tools each time, unless choosing saves more than the cache does
    schema: [output_cls]
    system:
      - when: [run.memory.memory_blocks]
        unless: [{path: run.memory.insert_method, one-of: [user]}]
        injects:
          rule: user-data-in-prefix
          what: the memory
          changes: conversation
          advice: set `insert_method="user"` on the memory
      - system_prompt
    messages:
      - path: run.chat_history
        history: steps
        remembers: [run.memory, run.ctx]
        when: [{path: tools, if-unseen: true}, tool_retriever, can_handoff_to,
               {path: run.chat_history, if-unseen: true}, run.memory, run.ctx]
      # It wraps the user message.
      - {path: state_prompt, syntax: [braces]}
      - run.user_msg
    adds-markers: *markers
  - &engine
    methods: [as_chat_engine]
    positional: [chat_mode, llm]
    runs: [{methods: [chat, achat, stream_chat, astream_chat], positional: [message, chat_history]}]
    model: [llm]
    system:
      - unless: [{path: chat_mode, one-of: [condense_question, simple, react, openai]}]
        injects:
          rule: retrieval-in-prefix
          what: the retrieved text
          advice: use `chat_mode="condense_question"`, or an agent with the index as a tool
      - system_prompt
    messages: [{path: run.chat_history, history: true}, run.message]
    adds-markers: *markers
  - <<: *engine
    methods: []
    names: [llama_index.core.chat_engine.ContextChatEngine.from_defaults,
            llama_index.core.chat_engine.CondensePlusContextChatEngine.from_defaults]
    positional: [retriever]
