site_name: ce_envs
strict: true
exclude_docs: "*.py"
theme:
  name: material
  font: false
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            heading_level: 3
            merge_init_into_class: true
            members_order: source
            docstring_options:
              warnings: false
markdown_extensions:
  - pymdownx.superfences
nav:
  - Start: index.md
  - Games: [games.md, catalogue.md, game-files.md, large-games.md]
  - Playing: [environments.md, training.md, libraries.md, jax.md, language-models.md, learners.md, agents.md, experiments.md]
  - Measuring: [measures.md, solvers.md, mathematics.md]
  - Studies: [ratings.md, shaping.md]
  - Benchmark: [benchmark.md, clusters.md, result-files.md]
  - speed.md
  - api.md
  - contributing.md
