# @package _global_
# A language model behind an OpenAI-compatible server.
defaults:
  - /prompt: default
  - _self_

system: server # its name in runs and reports
task:
  _target_: ${by:shape,{open:imsl.systems.open_server.OpenServedModel, other:imsl.systems.server.ServedModel}} # the system's class
model: ??? # the name that the server knows the model by
server:
  url: ??? # such as http://localhost:8000/v1
  key_variable: OPENAI_API_KEY # the environment variable that holds the key, which is never stored; unless typed, it goes only to OpenAI
  key_url: null # the address that the key may go to, besides OpenAI for its own; typing server.key_variable sets it
  first_token: false # score the options by the probability that the reply starts with their letters
  max_tokens: null # of a reply, with its reasoning; null leaves the limit to the server
  temperature: auto # auto is 0, or none for a model that refuses 0; null sends none
  options: {} # further fields of each request, such as +server.options.reasoning_effort=low
  concurrency: 8 # requests at one time
  timeout: 600 # seconds for one request; a model that reasons may take minutes
  retries: 6 # after a timeout, a 429 or a server error, with waits that grow from 2 to 60 seconds
  cache: true # false asks again what has been answered before
backbone:
  name: null # it has no model here
