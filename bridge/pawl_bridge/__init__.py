"""Runs a Python benchmark's own code for Pawl, which answers wherever that code would call a model."""
