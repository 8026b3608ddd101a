"""A texture learned from an example, and drawn again at any size."""
