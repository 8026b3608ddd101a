"""The primal sketch: strokes and textures."""
