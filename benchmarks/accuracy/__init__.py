"""The accuracy of the default recipe, beside its peers."""
