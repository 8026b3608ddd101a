"""Shape from shading: folds, and the surface between them."""
