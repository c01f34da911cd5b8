# Shared by the two detector cards: ATLAS tracking, anti-kT jets, and the top decay's quarks.
set Tracking {
  ParticlePropagator
  ChargedHadronTrackingEfficiency ElectronTrackingEfficiency MuonTrackingEfficiency
  ChargedHadronMomentumSmearing ElectronMomentumSmearing MuonMomentumSmearing
  TrackMerger
}

module FastJetFinder FatJets {
  set InputArray EFlowMerger/eflow
  set JetAlgorithm 6
  set ParameterR 0.8
  set JetPTMin 380.0
}

# Only the constituents of hard jets are written: clustering them again gives the same jets.
module ConstituentFilter Constituents {
  set JetPTMin 380.0
  add JetInputArray FatJets/jets
  add ConstituentInputArray EFlowMerger/eflow particles
}

module PdgCodeFilter Tops {
  set InputArray Delphes/allParticles
  set Invert true
  set RequireStatus true
  set Status 62
  add PdgCode 6 -6
}

module PdgCodeFilter Quarks {
  set InputArray Delphes/allParticles
  set Invert true
  set RequireStatus true
  set Status 23
  add PdgCode 1 -1 2 -2 3 -3 4 -4 5 -5
}

module Merger Truth {
  add InputArray Tops/filteredParticles
  add InputArray Quarks/filteredParticles
  set OutputArray partons
}

module TreeWriter TreeWriter {
  set Branch {}
  add Branch Constituents/particles Constituent GenParticle
  add Branch Truth/partons Parton GenParticle
}
