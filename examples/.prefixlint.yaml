# Makes this folder a project of its own. Every setting has its default.
turns-per-conversation: 5
