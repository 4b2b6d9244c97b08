"""Training and evaluation from manifests: one module for each thing that can be learned."""
