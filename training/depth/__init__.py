"""Depth from one photo."""
