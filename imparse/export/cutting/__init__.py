"""Surfaces as soft-edged layers of pixels that stack to the image."""
