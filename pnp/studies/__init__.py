"""Comparison and tuning of methods: test cases, the run store, and statistics."""
