"""CBN and H-ESBCN."""
