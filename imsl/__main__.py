import sys

from imsl.entry.cli import main

if __name__ == "__main__":
    sys.exit(main())
