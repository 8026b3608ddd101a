"""Regions by data-driven Markov chain Monte Carlo."""
