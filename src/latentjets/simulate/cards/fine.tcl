# The stock ATLAS card, whose electromagnetic calorimeter has far finer cells.
source delphes_card_ATLAS.tcl
source tracking.tcl

set ExecutionPath "$Tracking ECal HCal EFlowMerger FatJets Constituents Tops Quarks Truth TreeWriter"
