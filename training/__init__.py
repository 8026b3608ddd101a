"""Scripts that make the weights shipped with imparse."""
