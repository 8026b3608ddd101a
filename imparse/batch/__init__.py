"""Inputs, workers and result folders."""
