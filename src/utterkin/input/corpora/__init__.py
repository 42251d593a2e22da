"""From folders, manifests, file names and TextGrids to recordings with labels."""
