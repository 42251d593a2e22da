"""Results as people see and hear them: an HTML report, a notebook view and a data frame."""
