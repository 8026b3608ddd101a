"""Noise removed by reaction and diffusion under a learned prior."""
