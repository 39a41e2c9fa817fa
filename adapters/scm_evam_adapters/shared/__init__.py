"""What the exports to networkx, pgmpy and DoWhy share."""
