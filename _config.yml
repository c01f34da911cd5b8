title: latentjets
author: the latentjets developers
copyright: "2027"
only_build_toc_files: true

execute:
  execute_notebooks: cache
  timeout: 600
  stderr_output: error

parse:
  myst_enable_extensions: [amsmath, colon_fence, dollarmath]

html:
  home_page_in_navbar: true

sphinx:
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon, sphinx.ext.viewcode, sphinx-mathjax-offline]
  local_extensions:
    fresh_cache: book/_tools
    tidy_pages: book/_tools
  recursive_update: true
  config:
    include_patterns: ["book/*.ipynb", "book/*.md", "book/manual/*.md"]
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_render_markdown_format: myst
    myst_heading_anchors: 2
    autodoc_member_order: bysource
    autodoc_typehints: description
    autodoc_typehints_description_target: documented_params
    default_role: code
    smartquotes: false
    copybutton_prompt_text: "$ "
    napoleon_use_ivar: true
    html_static_path: [book/_static]
    html_context: {default_mode: auto}
    html_css_files: [book.css]
    html_theme_options:
      navbar_persistent: []
      launch_buttons: {}
