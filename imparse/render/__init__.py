"""Pictures, drawn from the document."""
