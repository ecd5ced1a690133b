# @package _global_
# A language model behind an OpenAI-compatible server.
defaults:
  - /prompt: default
  - _self_
  - override /head: null
  - override /loss: null

system: server # its name in runs and reports
preset:
  for_shape:
    classification: server_texts # this system's file for such data
task:
  _target_: imsl.abductive.prompted.StoryServerTask # the class that builds the data and the model
model: ??? # the name that the server knows the model by
server:
  url: ??? # such as http://localhost:8000/v1
  key_variable: OPENAI_API_KEY # the environment variable that holds the key, which is never stored
  max_tokens: 16 # of a reply; null sends no limit
  temperature: 0.0 # null sends none
  options: {} # further fields of each request, such as +server.options.reasoning_effort=low
  concurrency: 8 # requests at one time
  timeout: 60 # seconds for one request
  retries: 6 # after a timeout, a 429 or a server error, with growing waits
  cache: true # false asks again what has been answered before
backbone:
  name: null # it has no model here
