"""One module for each topic of the report: its sentences, its tables and its figures."""
