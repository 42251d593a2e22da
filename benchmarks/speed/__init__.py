"""Times utterkin beside its peers, in one run, and reports ratios."""
