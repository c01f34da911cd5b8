# `make book` and `make test` each create .venv on first use.
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
export PATH := $(abspath $(BIN)):$(PATH)

CHAPTERS := $(patsubst %.py,%.ipynb,$(wildcard book/*.py))
SOURCES := $(shell find src book/studies -name '*.py' -o -name '*.csv' | sort) data/manifest.json

.PHONY: book test install notebooks priors tables bench

book: $(INSTALLED) notebooks
	$(BIN)/jupyter-book build . --all --warningiserror --keep-going

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --nbmake --nbmake-timeout=600 tests $(CHAPTERS)

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[book,dask,test]"
	$(BIN)/python -c "import gensim" 2>/dev/null || \
	  PIP_CONSTRAINT=constraints.txt $(BIN)/python book/_tools/install_gensim.py
	touch $@

# A chapter's .py file is its source; this only ever converts from it.
notebooks: $(INSTALLED)
	$(BIN)/python book/_tools/pair.py

# It needs CMS's simulation in LATENTJETS_PUBLIC_FILES. Run `make tables` after it.
priors: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/python -m book.studies.priors

# Each finished table leaves a stamp, so an interrupted run resumes. `make -j2 tables` is faster.
SWEEPS := tau32_gamma_mixture a3_beta_mixture joint_model top_rediscovery wprime_search resonance
STUDIES := searches.gensim fractions.trials searches.landscape searches.seeds searches.qcd_alone \
  searches.small_samples sampling.nuts sampling.prior_calibration ideas.outlook ties.tied_jets \
  lepton.lepton_counts lepton.earlier_cuts calibrations.scale_factors resonances.false_alarms \
  resonances.discoveries peers.peer_discoveries \
  $(if $(LATENTJETS_PUBLIC_FILES),fractions.real_jets atlas.collisions resonances.olympics_file \
  validation.validation cms.cms_simulation cms.cms_collisions cms.cms_gamma cms.cms_selected)
STAMPS := _build/stamps
VALUES := p=0.1,0.3,0.5,0.7,0.9
$(STAMPS)/top_rediscovery $(STAMPS)/wprime_search: VALUES := s_over_b=0,0.001,0.003,0.01,0.05
$(STAMPS)/resonance: VALUES := size=0.2,0.3,0.5,0.8,1.3,2,3

tables: $(addprefix $(STAMPS)/,$(SWEEPS) $(STUDIES))

$(addprefix $(STAMPS)/,$(SWEEPS)): $(STAMPS)/%: book/%.py $(SOURCES) | notebooks
	OMP_NUM_THREADS=1 $(BIN)/latentjets sweep book/$*.ipynb --param $(VALUES)
	mkdir -p $(STAMPS) && touch $@

$(addprefix $(STAMPS)/,$(STUDIES)): $(STAMPS)/%: $(SOURCES) | $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/python -m book.studies $*
	mkdir -p $(STAMPS) && touch $@

bench: $(INSTALLED)
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[bench]"
	PYTHONPATH=. $(BIN)/python benchmarks/run.py $(ONLY)
