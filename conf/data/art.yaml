_target_: imsl.abductive.art.read_art
path: null
source: ${preset.source}
encoding: utf-8-sig
fraction: 1.0
