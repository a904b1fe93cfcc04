"""`python -m fairgap`."""

from fairgap.cli import main

main()
