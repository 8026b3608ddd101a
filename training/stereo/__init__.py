"""Training of the descriptor by which stereo views are matched."""
