# Adds the generator's muons to the truth, for the cards that write whole events.
module PdgCodeFilter Muons {
  set InputArray Delphes/allParticles
  set Invert true
  add PdgCode 13 -13
}

module Merger Truth { add InputArray Muons/filteredParticles }
