# No detector: visible particles with |eta| < 4 that belong to a hard Cambridge/Aachen jet.
set ExecutionPath {Visible Central FatJets Constituents TreeWriter}

module PdgCodeFilter Visible {
  set InputArray Delphes/stableParticles
  add PdgCode 12 -12 14 -14 16 -16
}

module Efficiency Central {
  set InputArray Visible/filteredParticles
  set OutputArray particles
  set UseMomentumVector true
  set EfficiencyFormula {abs(eta) < 4.0}
}

module FastJetFinder FatJets {
  set InputArray Central/particles
  set JetAlgorithm 5
  set ParameterR 1.5
  set JetPTMin 280.0
}

module ConstituentFilter Constituents {
  set JetPTMin 280.0
  add JetInputArray FatJets/jets
  add ConstituentInputArray Central/particles particles
}

module TreeWriter TreeWriter {
  add Branch Constituents/particles Constituent GenParticle
}
