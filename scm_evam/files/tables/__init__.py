"""The plumbing: from a path to text, sheets and cells, and back."""
