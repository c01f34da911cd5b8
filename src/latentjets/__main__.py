"""`python -m latentjets`."""

from latentjets.cli import main

main()
