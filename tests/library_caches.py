"""Spares the tests work that libraries do over again. Commands that a test runs as a program go without this."""

import pickle
from functools import cache
from multiprocessing import forkserver

import omegaconf.base
from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf


def install(patch):
    """The tests compose two thousand configs, and this halves the time of each."""
    load, loaded = OmegaConf.load, {}

    def load_each_text_once(file):
        if not hasattr(file, "read"):
            return load(file)
        if (text := file.read()) not in loaded:
            file.seek(0)
            loaded[text] = pickle.dumps(load(file))
        return pickle.loads(loaded[text])

    patch.setattr(OmegaConf, "load", staticmethod(load_each_text_once))
    patch.setattr(omegaconf.base, "parse", cache(omegaconf.base.parse))
    patch.setattr(ConfigStore, "__deepcopy__", lambda store, _: store, raising=False)  # composing only reads it

    preload = forkserver.set_forkserver_preload
    patch.setattr(forkserver, "set_forkserver_preload", lambda names: preload([*names, "tests.warm_up"]))
