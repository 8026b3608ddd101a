"""Hybrid image templates: learning them from examples, and finding them (Zhu and Wu, 4.3, 4.4 and 5.3)."""
