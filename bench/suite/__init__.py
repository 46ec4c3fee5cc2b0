"""Times Tenon beside its peers. bench/run_suite.py is the way in."""
