"""The parts of bench/rentals.py."""
