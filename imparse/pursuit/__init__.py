"""Learning by information projection, which templates and textures share."""
