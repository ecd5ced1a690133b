import sys

from imsl.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
