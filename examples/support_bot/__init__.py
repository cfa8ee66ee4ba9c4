"""The support assistant of a made-up furniture shop. Three of its four prompts break the cache on purpose."""
