"""The model host, and the models that it runs."""
