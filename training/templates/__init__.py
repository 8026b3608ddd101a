"""Statistics and drawn scenes for templates."""
