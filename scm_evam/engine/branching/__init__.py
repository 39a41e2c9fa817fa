"""A timed model as a branching tumour, in which a clone stays when it gives rise to another."""
