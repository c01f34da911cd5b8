"""The statistical core: named parameters, one binned likelihood, and inference on it."""
