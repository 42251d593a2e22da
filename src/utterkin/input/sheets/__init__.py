"""Tables of text as people save them, and what their cells and columns mean."""
