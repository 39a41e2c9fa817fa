"""A module for each plot, and what they share."""
