# docs/reference/predictions.md explains every key. A model from the hub also takes those of `imsl probe`, such as prompt.template.
model: ??? # a run folder, an export, or the hub id or folder of a classifier or a language model
input: ??? # a table, or a folder of splits
output: ??? # .csv, .tsv, .jsonl, .parquet, .xlsx, or .lst for a list of labels
input_split: null # train, dev, test or the name of another part, where the input has several
device: auto # cpu, cuda or such as cuda:1; auto takes a GPU if there is one
precision: auto # 32-true, bf16-mixed or 16-mixed; auto is float32 on a CPU
trust_code: false # allow a stored model or run to name code from outside this project
knowledge_path: null # for MHKA
overwrite: false # replace an output file that imsl did not write, or that has been edited

data:
  encoding: utf-8-sig # of text files, such as cp1252 or utf-16
  sheet: null # of a workbook that has several
  header: true # false for a table without column names, whose columns are then named by number, from 1
  revision: null # the branch, tag or commit of a data set on the hub
  first_label: null # whether labels count from 0 or 1; found from the labels if they show it
  language: null # of the texts, for finding a phrase in its other forms
  columns: # the name of each column in your file, where it is not a usual one
    story_id: null # shared by the rows of one story
    obs1: null # the first observation
    obs2: null # the second observation
    hyp1: null # hypothesis 1
    hyp2: null # hypothesis 2
    hyp3: null # hypothesis 3
    hyp4: null # hypothesis 4
    hyp5: null # hypothesis 5
    hypothesis: null # the hypothesis, where a row has one
    hypotheses: null # a list of hypotheses
    premise: null # the premise
    narrative: null # the story that is continued
    continuation: null # the continuation, where a row has one
    option1: null # continuation 1
    option2: null # continuation 2
    option3: null # continuation 3
    option4: null # continuation 4
    continuations: null # a list of continuations
    context: null # what the candidates answer or continue
    question: null # the question about the context
    candidates: null # a column of lists, or a list of columns
    candidate1: null # candidate 1
    candidate2: null # candidate 2
    candidate3: null # candidate 3
    candidate4: null # candidate 4
    candidate5: null # candidate 5
    distractors: null # the wrong answers, as a column of lists or a list of columns; the label is then the right one's text
    text: null # the text to classify
    text2: null # the second text
    idiom: null # the phrase whose context is taken away
    label: null # the right answer
