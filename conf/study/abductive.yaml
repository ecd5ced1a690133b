# @package _global_
# What every system on stories starts from.
study: abductive
task:
  _target_: imsl.abductive.task.RankingTask
backbone:
  name: ${preset.roberta}
  published: FacebookAI/roberta-large
  dropout: ${oc.select:preset.dropout,null}
tuning:
  method: ${oc.select:preset.tuning,full}
stories:
  unit: story
  max_hypotheses: 22
  max_stories: ${oc.select:preset.max_stories,null} # to train on, the same ones for every seed
  max_rows: ${oc.select:preset.max_rows,null} # of each of those stories
  truncate: longest
nli:
  enabled: auto # start from the backbone's own NLI head, and give it its input as a pair; auto does if it has one
  hypothesis: obs2 # the text that the NLI model judges, with the other two as its premise; or `hypothesis`
  weight: 0.25 # of the NLI head's score, to which `head` adds its own
