"""Files and definitions, lowered to the IR."""
