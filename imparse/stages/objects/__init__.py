"""Faces and text."""
