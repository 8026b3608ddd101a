"""The two networks that propose faces."""
