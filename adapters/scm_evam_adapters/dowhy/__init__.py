"""A model as the noise and the structural equations of dowhy.gcm."""
