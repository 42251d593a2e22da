"""The paper's accuracies in %, each as (Emo-DB, NIST speaker identification)."""

# By Q and J, then by recipe.
TABLE_I = {
    (256, 1): {"cb-slpmk": (79.80, 77.82), "gmm-slpmk": (87.20, 79.50)},
    (256, 2): {"cb-slpmk": (81.20, 78.09), "gmm-slpmk": (88.00, 80.94)},
    (256, 3): {"cb-slpmk": (80.00, 77.65), "gmm-slpmk": (87.80, 79.84)},
    (512, 1): {"cb-slpmk": (82.80, 79.54), "gmm-slpmk": (88.20, 81.08)},
    (512, 2): {"cb-slpmk": (87.60, 80.67), "gmm-slpmk": (90.80, 84.79)},
    (512, 3): {"cb-slpmk": (84.60, 79.43), "gmm-slpmk": (92.40, 83.51)},
    (1024, 1): {"cb-slpmk": (82.40, 81.54), "gmm-slpmk": (88.80, 87.18)},
    (1024, 2): {"cb-slpmk": (84.20, 84.85), "gmm-slpmk": (88.60, 91.35)},
    (1024, 3): {"cb-slpmk": (83.20, 83.34), "gmm-slpmk": (89.60, 89.23)},
}

TABLE_II = {
    "ml-gmm": (66.81, 76.50),
    "adapted-gmm": (79.48, 83.08),
    "gmm-imk": (85.62, 88.54),
    "fisher": (87.05, 88.54),
    "supervector": (87.18, 87.93),
    "psk": (87.46, 86.18),
    "cb-slpmk": (87.60, 84.85),
    "gumi": (88.17, 90.31),
    "gmm-pmk": (88.65, 90.26),
    "gmm-slpmk": (92.24, 91.35),
}
