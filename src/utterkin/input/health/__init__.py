"""What is wrong with a corpus: bad files, duplicates and shortcuts."""
