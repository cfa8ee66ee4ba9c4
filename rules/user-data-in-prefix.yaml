summary: A user or conversation id, a profile or a memory ahead of text that all users share
severity: warning
why: |
  Text behind one user's details is cached for that user alone, so every new user or conversation pays for the shared
  instructions again.
advice: move it behind the text that all users share
limits: |
  The value lasts a conversation, so only the text that users share is lost. Where a hit ends only at a marker, that
  text also needs a marker of its own.
bad: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(user, question):
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": f"You are helping {user.name}.\n{POLICY}"},
              {"role": "user", "content": question},
          ],
      )
good: |
  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(user, question):
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": POLICY},
              {"role": "user", "content": f"I am {user.name}.\n{question}"},
          ],
      )
sources:
  - what: the user's id
    changes: user
    names: [customer_id, sender_id, user_id, user_uuid, userid]
  - what: the user's name
    changes: user
    names:
      - caller_name
      - customer_name
      - sender_name
      - user_display_name
      - user_first_name
      - user_full_name
      - user_last_name
      - user_name
      - user_nickname
      - username
  - what: the user's profile
    changes: user
    names:
      - customer_email
      - customer_info
      - customer_phone
      - customer_profile
      - user_address
      - user_bio
      - user_details
      - user_email
      - user_info
      - user_location
      - user_phone
      - user_preferences
      - user_prefs
      - user_profile
  - what: the user's memory
    changes: user
    names: [user_facts, user_memories, user_memory]
  - what: the conversation's id
    changes: conversation
    names:
      - call_sid
      - chat_id
      - conv_id
      - conversation_id
      - session_id
      - session_key
      - session_uuid
      - sessionid
      - thread_id
      - thread_ts
