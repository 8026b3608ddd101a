"""Bottom-up cues, which propose."""
