"""The default method: wider candidates, richer features and an ensemble of neural networks."""
