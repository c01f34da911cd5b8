"""Particles, the jets that they form, and what is measured on a jet."""
