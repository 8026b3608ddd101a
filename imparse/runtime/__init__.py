"""What the stages run on: compiled kernels, threads, networks and the model store."""
