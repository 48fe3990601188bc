import sys

from manipgym.cli import main

if __name__ == "__main__":
    sys.exit(main())
