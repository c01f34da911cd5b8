# The stock ATLAS card's calorimeter towers, with no particle flow. The whole event is written.
source delphes_card_ATLAS.tcl
source tracking.tcl
source muons.tcl

module Merger Calorimeter { set InputArray {ECal/ecalTowers HCal/hcalTowers} }

module TreeWriter TreeWriter {
  set Branch {}
  add Branch Calorimeter/towers Constituent GenParticle
  add Branch Truth/partons Parton GenParticle
}

set ExecutionPath "$Tracking ECal HCal Calorimeter Tops Quarks Muons Truth TreeWriter"
