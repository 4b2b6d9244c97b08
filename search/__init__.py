"""The record, the query, the stores, FAISS and ranking."""
