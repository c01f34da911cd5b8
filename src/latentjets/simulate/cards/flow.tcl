# The stock ATLAS card's particle flow, with the whole event written.
source towers.tcl

module TreeWriter TreeWriter {
  set Branch {}
  add Branch EFlowMerger/eflow Constituent GenParticle
  add Branch Truth/partons Parton GenParticle
}

set ExecutionPath "$Tracking ECal HCal EFlowMerger Tops Quarks Muons Truth TreeWriter"
