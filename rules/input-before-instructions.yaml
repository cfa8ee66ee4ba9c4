summary: The input of one call ahead of long fixed text or of the history
severity: error
why: |
  A template that opens with the document or the question, and gives its rules afterwards, shares no prefix between
  calls.
advice: put the fixed instructions first and the input last
limits: |
  Order can change answers, so check their quality. For many questions about one document, the document belongs first.
  So a value that is not seen to change is a note if another input follows the fixed text.
bad: |
  from openai import OpenAI

  RUBRIC = "Give one point for each promise that was kept. " * 400


  def grade(transcript):
      return OpenAI().responses.create(model="gpt-5.4", input=f"{transcript}\n\n{RUBRIC}")
good: |
  from openai import OpenAI

  RUBRIC = "Give one point for each promise that was kept. " * 400


  def grade(transcript):
      return OpenAI().responses.create(model="gpt-5.4", input=f"{RUBRIC}\n\n{transcript}")
sources:
  - what: the input
    names:
      - article
      - chunk
      - code_snippet
      - conversation_text
      - diff
      - document
      - document_content
      - documents
      - email_body
      - essay
      - input_data
      - page_content
      - passage
      - query
      - question
      - source_code
      - text
      - transcript
      - user_input
      - user_message
      - user_msg
      - user_request
      - utterance
