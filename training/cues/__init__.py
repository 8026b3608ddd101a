"""Training of the cue network: `python -m training.cues DATA`."""
