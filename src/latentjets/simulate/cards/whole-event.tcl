# No detector: every visible particle with |eta| < 4, so that pile-up can be laid over the event.
source particles.tcl

module TreeWriter TreeWriter {
  set Branch {}
  add Branch Central/particles Constituent GenParticle
}

set ExecutionPath {Visible Central TreeWriter}
