site_name: imsl
site_description: Which candidate is best, and does a model read its context?
use_directory_urls: false # so that the built manual opens from the disk
exclude_docs: |
  hooks.py
  make_examples.py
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
      - your-data.md
  - Guides:
      - check-a-benchmark.md
      - test-a-model.md
      - compare-predictions.md
      - train-and-sweep.md
      - repair.md
      - reproduce-the-papers.md
      - build-on-it.md
      - upgrading.md
  - Reference:
      - reference/index.md
      - Names:
          - reference/commands.md
          - reference/keys.md
          - reference/python.md
          - reference/settings.md
      - Your data:
          - reference/files.md
          - reference/data.md
          - reference/splits.md
          - reference/conditions.md
      - Models:
          - reference/models.md
          - reference/language-models.md
          - reference/servers.md
          - reference/predictions.md
      - Methods:
          - reference/audit.md
          - reference/diagnosis.md
          - reference/passages.md
          - reference/attribution.md
          - reference/repairs.md
          - reference/comparisons.md
          - reference/statistics.md
      - Running jobs:
          - reference/jobs.md
          - reference/hardware.md
          - reference/clusters.md
          - reference/wandb.md
      - What is written:
          - reference/runs.md
          - reference/reports.md
      - The two papers:
          - reference/imsl.md
          - reference/context-study.md
          - reference/corpora.md
          - reference/departures.md
      - Measurements:
          - reference/results.md
          - reference/performance.md
          - reference/limits.md
      - The code:
          - reference/library.md
          - reference/architecture.md
