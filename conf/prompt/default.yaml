# @package _global_
# What a language model is asked. docs/reference/language-models.md explains every key.
evaluate_only: true # marks a job that trains nothing
conditions: ${by:verb,{probe:null, other:[]}} # those to evaluate under; none by default, and all under `imsl probe`
prompt:
  template: null # such as "Q: {context}\nA:"; {options} lists the options by letter. null is the data's usual one
  path: null # a text file that holds the template
  cue: null # for likelihood: a line that ends the usual prompt of choices, such as Answer:
  separator: " " # for likelihood: what joins a prompt and an answer; no space is added after white space
  answer: null # how an option follows the prompt, such as "{option}" or "{letter}"
  words: null # for a classification: a word for each class, in the order of the classes
  examples: 0 # solved examples to put first, drawn from the training rows by the seed
  rotate: true # ask again with each option listed first, to measure the bias towards a place
  chat: false # for likelihood: wrap the prompt in the model's chat template
  chat_options: # variables of that template
    enable_thinking: false # an answer that follows at once is unlikely where the model expects to think
backbone:
  published: null # it is no paper's system
checkpoint:
  select: last # the weights to end with: last, or best on the validation split
  keep: false # store the trained weights in the run
trainer:
  max_epochs: 0 # passes over the training data; 0 trains nothing
