"""The likelihood of a cohort, on the genotypes that its tumours can have passed through."""
