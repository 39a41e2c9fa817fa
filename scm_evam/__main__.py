import sys

from scm_evam.cli.app import main

if __name__ == "__main__":
    sys.exit(main())
