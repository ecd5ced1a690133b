"""`python run.py …` is `imsl train …`."""

import sys

from imsl.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
