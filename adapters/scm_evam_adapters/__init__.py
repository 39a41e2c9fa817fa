"""Models in networkx, pgmpy and DoWhy."""
