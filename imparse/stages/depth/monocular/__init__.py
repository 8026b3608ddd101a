"""Relative depth from one ordinary photo."""
