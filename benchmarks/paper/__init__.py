"""The paper's tables on public corpora: `python -m benchmarks.paper CORPORA`."""
