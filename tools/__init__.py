"""Commands for developers. Run them from the root of the checkout."""
