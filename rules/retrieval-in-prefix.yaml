summary: Search results for this query ahead of fixed text or history
severity: error
why: |
  Passages differ for each question. In the system text, they make every turn pay again for all the turns before it.
advice: move the results to the newest user message
limits: |
  It reports a search, or a lookup whose key is the question. Any other call that is given the question is a note. Add
  your own store's methods with `extend-rules`.
bad: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(store, question):
      passages = "\n".join(hit.page_content for hit in store.similarity_search(question))
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": f"{passages}\n{POLICY}"},
              {"role": "user", "content": question},
          ],
      )
good: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(store, question):
      passages = "\n".join(hit.page_content for hit in store.similarity_search(question))
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": POLICY},
              {"role": "user", "content": f"{passages}\n{question}"},
          ],
      )
sources:
  - what: the retrieved text
    calls:
      - azure.search.documents.aio.SearchClient.search
      - azure.search.documents.SearchClient.search
      - chromadb.Client.create_collection.query
      - chromadb.Client.get_collection.query
      - chromadb.Client.get_or_create_collection.query
      - chromadb.HttpClient.get_collection.query
      - chromadb.HttpClient.get_or_create_collection.query
      - chromadb.PersistentClient.create_collection.query
      - chromadb.PersistentClient.get_collection.query
      - chromadb.PersistentClient.get_or_create_collection.query
      - elasticsearch.AsyncElasticsearch.search
      - elasticsearch.Elasticsearch.search
      - exa_py.Exa.search
      - exa_py.Exa.search_and_contents
      - lancedb.connect.open_table.search
      - mem0.AsyncMemory.from_config.search
      - mem0.AsyncMemory.search
      - mem0.AsyncMemoryClient.search
      - mem0.Memory.from_config.search
      - mem0.Memory.search
      - mem0.MemoryClient.search
      - openai.AsyncOpenAI.vector_stores.search
      - openai.OpenAI.vector_stores.search
      - opensearchpy.OpenSearch.search
      - pinecone.Pinecone.Index.query
      - pinecone.Pinecone.Index.search
      - pymilvus.Collection.search
      - pymilvus.MilvusClient.search
      - qdrant_client.AsyncQdrantClient.search
      - qdrant_client.QdrantClient.query
      - qdrant_client.QdrantClient.search
      - tavily.AsyncTavilyClient.search
      - tavily.TavilyClient.get_search_context
      - tavily.TavilyClient.search
    methods:
      - aget_relevant_documents
      - amax_marginal_relevance_search
      - amax_marginal_relevance_search_by_vector
      - asimilarity_search
      - asimilarity_search_by_vector
      - asimilarity_search_with_relevance_scores
      - asimilarity_search_with_score
      - get_relevant_documents
      - hybrid_search
      - knn_search
      - max_marginal_relevance_search
      - max_marginal_relevance_search_by_vector
      - near_text
      - near_vector
      - query_batch_points
      - query_points
      - query_points_groups
      - semantic_search
      - similarity_search
      - similarity_search_by_vector
      - similarity_search_with_relevance_scores
      - similarity_search_with_score
      - similarity_search_with_score_by_vector
      - vector_search
    names:
      - rag_chunks
      - rag_context
      - rag_documents
      - rag_results
      - recalled_memories
      - relevant_chunks
      - relevant_context
      - relevant_docs
      - relevant_documents
      - relevant_memories
      - relevant_passages
      - retrieval_context
      - retrieval_result
      - retrieval_results
      - retrieved_chunks
      - retrieved_content
      - retrieved_context
      - retrieved_docs
      - retrieved_documents
      - retrieved_knowledge
      - retrieved_memories
      - retrieved_passages
      - retrieved_text
      - search_context
      - search_hits
      - search_results
