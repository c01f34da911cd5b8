# The reference data set's detector: today's ATLAS tracking, with the one coarse calorimeter
# that Delphes keeps in its pile-up card. No pile-up is added.
source delphes_card_ATLAS_PileUp.tcl
module Merger TrackMerger { set InputArray {} }
source delphes_card_ATLAS.tcl
source tracking.tcl

module Calorimeter Calorimeter { set TrackInputArray TrackMerger/tracks }

module Merger EFlowMerger {
  set InputArray {Calorimeter/eflowTracks Calorimeter/eflowPhotons Calorimeter/eflowNeutralHadrons}
}

set ExecutionPath "$Tracking Calorimeter EFlowMerger FatJets Constituents Tops Quarks Truth TreeWriter"
