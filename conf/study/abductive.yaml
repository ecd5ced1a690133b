# @package _global_
# What every system on stories starts from.
study: abductive # names the record that gives its exhibits, and loads its models
task:
  _target_: imsl.abductive.task.RankingTask # the class that builds the data and the model
conditions: null # those to evaluate under, such as [remove_context]; a probe's default is all, and else none
backbone:
  name: ${preset.roberta} # a hub id, or a folder written by save_pretrained
  published: FacebookAI/roberta-large # the paper's model; any other is reported as a stand-in
  dropout: ${oc.select:preset.dropout,null} # every dropout rate in the backbone; null keeps the model's own
tuning:
  method: ${oc.select:preset.tuning,full} # full, top, lora or head
stories:
  unit: story # story trains on all its hypotheses at once, row on the file's pairs
  max_hypotheses: 22 # of one story in one step
  max_stories: ${oc.select:preset.max_stories,null} # to train on, the same ones for every seed
  max_rows: ${oc.select:preset.max_rows,null} # of each of those stories
  encoding: story # of the input: a story's three texts, or a `question` and a candidate as the tokenizer's own pair
  truncate: longest # which texts are cut first: the longest, or the hypothesis
nli:
  enabled: auto # start from the backbone's own NLI head, and give it its input as a pair; auto does if it has one
  hypothesis: obs2 # the text that the NLI model judges, with the other two as its premise; or `hypothesis`
  weight: 0.25 # of the NLI head's score, to which `head` adds its own
