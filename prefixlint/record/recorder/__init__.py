"""The code that runs inside the recorded program.

It uses only the standard library of Python 3.9, and relative imports, since it is loaded under another name.
The modules that load at start-up import nothing dear, not even `typing`.
"""
