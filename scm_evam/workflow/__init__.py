"""The one way from a file and options to a ranking: read, fit, treat and rank, each once."""
