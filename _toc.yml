format: jb-book
root: book/introduction
parts:
  - caption: The problem and the data
    numbered: 1
    chapters:
      - file: book/data
      - file: book/one_jet
      - file: book/toy_model
  - caption: The paper's mixtures
    numbered: 1
    chapters:
      - file: book/a3_beta_mixture
      - file: book/tau32_gamma_mixture
      - file: book/sweep
      - file: book/outlook
  - caption: The talk's topics
    numbered: 1
    chapters:
      - file: book/point_patterns
      - file: book/top_rediscovery
      - file: book/wprime_search
      - file: book/landscape
  - caption: Count
    numbered: 1
    chapters:
      - file: book/joint_model
      - file: book/coverage
      - file: book/robustness
      - file: book/experiment_jets
      - file: book/cms_collisions
  - caption: Calibrate
    numbered: 1
    chapters:
      - file: book/calibration
  - caption: Search
    numbered: 1
    chapters:
      - file: book/shared_theme
      - file: book/resonance
  - caption: In sum
    numbered: 1
    chapters:
      - file: book/side_by_side
  - caption: The manual
    chapters:
      - file: book/your_own_jets
      - file: book/manual/install
      - file: book/manual/recipes
      - file: book/manual/limits
      - file: book/manual/commands
      - file: book/manual/inputs
      - file: book/manual/outputs
      - file: book/manual/python
      - file: book/manual/scale
      - file: book/manual/speed
      - file: book/manual/contributing
  - caption: Sources
    chapters:
      - file: book/references
      - file: book/colophon
