"""The 3D sketch: strokes cut into segments, typed and placed in depth."""
