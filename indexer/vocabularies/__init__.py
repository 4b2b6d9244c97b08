"""Reads RadLex, MeSH, OBO and OWL files, and tables, into terms with names and parents."""
