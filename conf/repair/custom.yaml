# docs/build-on-it.md shows one.
_target_: ??? # your own subclass of Repair, as MODULE.CLASS
