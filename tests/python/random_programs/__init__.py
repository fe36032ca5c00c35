"""Seeded random array programs, run fused, unfused and on NumPy.

For a long run: PYTHONPATH=python:tests/python python -m random_programs --count 1000
"""
