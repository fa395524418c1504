"""The command line: files, workers and reports.

`run` plans and publishes in the first process; `tasks` reads and writes one file in a worker.
"""
