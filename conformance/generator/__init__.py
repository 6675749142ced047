"""Makes `cases.jsonl.gz`: programs, with results from NumPy and the StableHLO specification."""
