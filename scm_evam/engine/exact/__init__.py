"""Exact answers: chains, their two storages, and the sweep."""
