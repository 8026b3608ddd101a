"""Learning the elements that repeat, with no examples (Zhu and Wu, 4.2.3 and 4.4)."""
