"""Reading and writing models and cohorts."""
