# @package _global_
# A language model behind a completions server such as vLLM, scored by likelihood.
defaults:
  - /prompt: default
  - _self_

system: server_likelihood # its name in runs and reports
task:
  _target_: imsl.systems.server_likelihood.ServedLikelihood # the system's class
model: ??? # the name that the server knows the model by
normalise: auto # what a log-likelihood is divided by: none, characters or tokens, or else pmi; auto is characters for choices
server:
  url: ??? # such as http://localhost:8000/v1
  key_variable: OPENAI_API_KEY # the environment variable that holds the key, which is never stored; unless typed, it goes only to OpenAI
  key_url: null # the address that the key may go to, besides OpenAI for its own; typing server.key_variable sets it
  options: {} # further fields of each request
  concurrency: 8 # requests at one time
  timeout: 600 # seconds for one request
  retries: 6 # after a timeout, a 429 or a server error, with waits that grow from 2 to 60 seconds
  cache: true # false asks again what has been answered before
backbone:
  name: null # it has no model here
