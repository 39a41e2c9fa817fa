"""Questions put to a model: probabilities, comparisons, counterfactuals and rankings."""
