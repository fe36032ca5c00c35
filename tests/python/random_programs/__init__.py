"""Seeded random array programs, run fused, unfused and on NumPy.

For a long run: PYTHONPATH=python:tests/python python -m random_programs --count 1000
With --writes, the programs interleave views, writes, syncs and gradients.
"""
