"""Whole things and the stuff around them."""
