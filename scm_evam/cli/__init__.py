"""The command line: parses, calls the library, prints.

Its modules import the library only inside functions, so that `--help` is quick.
"""
