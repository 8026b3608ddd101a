"""The 2.1D sketch: ordered and completed surfaces."""
