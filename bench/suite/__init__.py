"""The lines that bench/run measures, a module for each group, and their peers."""
