source: langfuse 5.4.0
checked: "2027-01-02"
packages: [langfuse]
templates:
  - names: [langfuse.Langfuse.get_prompt, langfuse.get_client.get_prompt]
    positional: [name]
    hosted: true
    text: fallback
    syntax: double-braces
    lists-messages: [{path: type, one-of: [chat]}]
    fills: [compile, get_langchain_prompt]
