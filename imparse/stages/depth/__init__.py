"""The 2.5D sketch: depth from stereo, shading or one photo."""
