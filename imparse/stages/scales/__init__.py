"""The image followed across scale: its sketch pyramid and its statistics."""
