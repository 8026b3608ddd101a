"""Depth from a pair of views."""
