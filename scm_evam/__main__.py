import sys

from scm_evam.cli.app import run

if __name__ == "__main__":
    sys.exit(run())
