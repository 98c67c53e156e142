"""Validation of users' arrays and shapes, and their conversion to and from tensors."""
