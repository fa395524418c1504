"""Measure the methods on models that they were not fitted on."""
