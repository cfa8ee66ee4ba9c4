# Whole words in the name of a list that is not seen, which suggest that it holds a conversation.
# They are a last resort: the test of a history does not ask them.
words: [history, histories, messages, msgs, conversation, turns, dialog, dialogue, transcript, chatlog, chat_log]
