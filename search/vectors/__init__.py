"""FAISS indexes that follow a generation. They are caches: the store holds the vectors."""
