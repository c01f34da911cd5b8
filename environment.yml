# Pythia 8 and Delphes, for `latentjets simulate`. They bring a Python of their own, which is not used.
name: latentjets
channels:
  - conda-forge
  - nodefaults
dependencies:
  - delphes=3.5.1
  - pythia8=8.312
