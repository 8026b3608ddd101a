"""Thin curves, parallel groups and trees."""
