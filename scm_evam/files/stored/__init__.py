"""Our own JSON format for models."""
