"""Quality and speed of imparse beside its peers."""
