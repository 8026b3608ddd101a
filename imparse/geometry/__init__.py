"""Polylines, borders and rasters."""
