"""OncoBN."""
