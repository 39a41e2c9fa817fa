"""The default fit: an average over the models that the data allow."""
