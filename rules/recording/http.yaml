# What `prefixlint record` knows of model APIs on the wire.
source: openai 3.77.0, anthropic 2.25.0, google-genai 3.12.0, botocore 1.45.11 and litellm 1.115.1
checked: "2027-01-02"

# The first `path` that is found in a POST request's path decides. A group named `model` holds the model.
# `common` marks a path that other services use too, so the body must look like a prompt as well.
endpoints:
  - {api: chat, path: '/chat/completions$'}
  - {api: responses, path: '/(v1|openai)/responses$'}
  - {api: responses, path: '/responses$', common: true}
  - {api: messages, path: '/v1/messages$', common: true}
  - {api: messages, platform: vertex, path: '/publishers/anthropic/models/(?!count-tokens)(?P<model>[^/:]+):(stream)?[rR]awPredict$'}
  - {api: gemini, platform: vertex, path: '/publishers/[^/]+/models/(?P<model>[^/:]+):(stream)?[gG]enerateContent$'}
  - {api: gemini, path: '/(?P<model>[^/:]+):(stream)?[gG]enerateContent$'}
  - {api: converse, platform: bedrock, path: '/model/(?P<model>.+)/converse(-stream)?$'}
  - {api: invoke, platform: bedrock, path: '/model/(?P<model>.+)/invoke(-with-response-stream)?$'}
  - {api: ollama, path: '/api/(chat|generate)$', common: true}
  - {api: interactions, path: '/v1\w*/(.+/)?interactions$', common: true}
  # These send text to a model, but read no cache.
  - {api: embeddings, path: '/(v1|deployments/[^/]+)/embeddings$'}
  - {api: embeddings, path: '/embeddings$', common: true}
  - {api: gemini-embeddings, path: ':(embedContent|batchEmbedContents)$'}
  - {api: token-count, path: '(/messages/count_tokens|/responses/input_tokens|:countTokens|/count-tokens(:rawPredict)?)$'}
  - api: uncached
    path: '/v1/(audio/|images/|videos|realtime|moderations$|rerank$|batches$|messages/batches$|threads|traces/ingest$)'
  - {api: uncached, path: '(:(predict|predictLongRunning|batchGenerateContent)|/cachedContents|/api/embed)$'}
  - {api: other, path: '/(v1/completions|responses/compact|endpoints/[^/]+/invocations(-response-stream)?)$'}
  - {api: other, path: '/serving-endpoints/[^/]+/invocations$'}
streaming-path: '(:stream\w+|-stream)$'
websocket-path: '(/(realtime|responses)|BidiGenerateContent\w*)$'

# A body looks like a prompt if it has a key from each list.
prompt-keys: [messages, contents, input, prompt]
setting-keys: [model, max_tokens, max_completion_tokens, temperature, anthropic_version, generationConfig, systemInstruction]

# A field or URL parameter holds a credential if its name, in small letters and with no punctuation, ends in one of these.
credential-endings: [
  apikey, accesskey, accesskeyid, secretkey, privatekey, subscriptionkey, accountkey, token, secret, secrets, password,
  passwd, authorization, authentication, auth, authconfig, credential, credentials, headers, cookie, cookies,
  connectionstring, signature,
]
# Fields that end so and are part of the conversation: the proof that comes with a model's reasoning.
harmless-fields: [signature, thoughtsignature]
credential-parameters: [key, sig, code, jwt, pwd]
credential-headers: [authorization, x-api-key, api-key, x-goog-api-key, x-amz-security-token]
# Some MCP servers take their secret as part of the path.
server-fields: [server_url, mcp_servers, mcpServers, mcp_server, api_base, base_url]
