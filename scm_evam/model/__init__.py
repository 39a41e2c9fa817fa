"""The structural causal model: mechanisms, clocks, families, interventions and graphs."""
