# docs/your-data.md explains every key.
_target_: context_probe.readers.user.read_narratives
path: ???
encoding: utf-8-sig
sheet: null
columns:
  id: null
  narrative: null
  continuation: null
  option1: null
  option2: null
  option3: null
  option4: null
  continuations: null
  idiom: null
  meaning: null
  label: null
first_label: null
positive_label: null
language: en
span_overrides: null
protocol: corrected
split: true
validation_share: 0.1
test_share: 0.1
split_seed: 0
fraction: 1.0
