"""Choosing the weights of the curves stage."""
