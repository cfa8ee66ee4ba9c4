"""Reading the objects, templates and chains that `rules/libraries/` describes. No framework is named here."""
