"""What `radsift train` and `radsift evaluate` do and print, for each thing that is learned."""
