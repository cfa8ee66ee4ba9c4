"""Models of strings, clocks, files, dumps and templates, which `dispatch` offers to the interpreter."""
