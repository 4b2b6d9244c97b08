"""Training of the figure network. The only code that needs PyTorch (the `train` extra)."""
