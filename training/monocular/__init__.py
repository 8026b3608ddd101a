"""The weights of depth from one photo."""
