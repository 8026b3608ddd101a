"""The network that proposes normals from shading."""
