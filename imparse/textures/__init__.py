"""Filters, their histograms, and the two samplers that reproduce them (Zhu and Wu, sections 3.4 and 3.5)."""
