"""The store that needs no server: SQLite holds the truth, and tantivy indexes its text."""
