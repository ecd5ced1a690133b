# @package _global_
# What every system on stories starts from.
study: abductive
task:
  _target_: imsl.abductive.task.RankingTask
backbone:
  name: ${preset.roberta}
  published: FacebookAI/roberta-large
stories:
  unit: story
  max_hypotheses: 22
  truncate: longest
