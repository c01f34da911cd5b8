"""Making samples: toy jets, and collisions from Pythia 8 and Delphes."""
