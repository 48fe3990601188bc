import sys

from manipgym.commands import main

if __name__ == "__main__":
    sys.exit(main())
