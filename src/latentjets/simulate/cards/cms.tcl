# The stock CMS card. The whole event is written, so that pile-up can be laid over it.
source delphes_card_CMS.tcl
source tracking.tcl
source muons.tcl

module TreeWriter TreeWriter {
  set Branch {}
  add Branch EFlowMerger/eflow Constituent GenParticle
  add Branch Truth/partons Parton GenParticle
}

set ExecutionPath "$Tracking ECal HCal EFlowMerger Tops Quarks Muons Truth TreeWriter"
