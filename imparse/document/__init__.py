"""The typed parse document: one module for each stage's part."""
