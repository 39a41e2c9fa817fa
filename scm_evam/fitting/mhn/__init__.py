"""MHN and oMHN."""
