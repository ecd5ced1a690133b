# docs/your-data.md explains every key.
_target_: imsl.abductive.user_stories.read_stories
path: ???
encoding: utf-8-sig
sheet: null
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
  label: null
first_label: null
positive_label: null
split: true
dev_share: 0.1
test_share: 0.1
split_seed: 0
fraction: 1.0
