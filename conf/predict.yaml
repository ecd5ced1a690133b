# docs/your-data.md explains every key.
model: ??? # a run folder or an export
input: ???
output: ??? # .csv, .tsv, .jsonl, .parquet, .xlsx, or .lst for a list of labels
input_split: null # train, dev or test, where the input has several
device: auto
precision: auto
trust_code: false
knowledge_path: null # for MHKA

data:
  encoding: utf-8-sig
  sheet: null
  first_label: null
  language: null
  columns:
    story_id: null
    obs1: null
    obs2: null
    hyp1: null
    hyp2: null
    hyp3: null
    hyp4: null
    hyp5: null
    hypothesis: null
    hypotheses: null
    premise: null
    narrative: null
    continuation: null
    option1: null
    option2: null
    option3: null
    option4: null
    continuations: null
    idiom: null
    label: null
