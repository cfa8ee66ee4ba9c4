"""Templates, data files and prompt files, lowered to the same form as Python. Nothing is rendered."""
