site_name: imsl
site_description: Which candidate is best, and does a model read its context?
use_directory_urls: false # so that the built manual opens from the disk
exclude_docs: |
  hooks.py
  __pycache__/
hooks: [docs/hooks.py]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: ["docs/hooks.py:FencedExamples"]
            docstring_options: {warn_unknown_params: false, warn_missing_types: false} # Griffe misses a NamedTuple's
            heading_level: 2
            members: false
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - index.md
      - tutorial.md
      - configuration.md
      - limits.md
  - Use your own data:
      - choices-and-texts.md
      - your-data.md
      - audit.md
  - Ask a question:
      - compare.md
      - models.md
      - language-models.md
      - servers.md
      - diagnosis.md
      - passages.md
      - attribution.md
      - repair.md
      - reports.md
      - statistics.md
  - Reproduce the papers:
      - abductive.md
      - context.md
      - corpora.md
      - context-exhibits.md
      - papers.md
      - results.md
  - Run at scale:
      - sweeps.md
      - cluster.md
      - hardware.md
      - performance.md
  - Build on it:
      - python.md
      - lightning.md
      - probe-api.md
      - adding-a-corpus.md
      - extending.md
      - architecture.md
  - Reference:
      - reference/commands.md
      - reference/keys.md
      - reference/python.md
      - runs.md
      - upgrading.md
