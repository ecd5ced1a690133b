"""Spares the tests work that libraries do over again. Commands that a test runs as a program go without this."""

import pickle
from dataclasses import replace
from functools import cache
from multiprocessing import forkserver

import omegaconf.base
from hydra._internal import config_loader_impl as loader
from hydra._internal.defaults_list import Overrides
from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf

from imsl.data.files import shipped


def install(patch):
    _read_each_yaml_text_once(patch)
    _merge_each_choice_of_groups_once(patch)
    patch.setattr(omegaconf.base, "parse", cache(omegaconf.base.parse))
    patch.setattr(ConfigStore, "__deepcopy__", lambda store, _: store, raising=False)  # composing only reads it

    preload = forkserver.set_forkserver_preload
    patch.setattr(forkserver, "set_forkserver_preload", lambda names: preload([*names, "tests.warm_up"]))


def _read_each_yaml_text_once(patch):
    load, loaded = OmegaConf.load, {}

    def cached_load(file):
        if not hasattr(file, "read"):
            return load(file)
        if (text := file.read()) not in loaded:
            file.seek(0)
            loaded[text] = pickle.dumps(load(file))
        return pickle.loads(loaded[text])

    patch.setattr(OmegaConf, "load", staticmethod(cached_load))


def _merge_each_choice_of_groups_once(patch):
    """Most commands choose the same few files of conf/, and differ only in the values that Hydra then sets."""
    list_files, merge_files = loader.create_defaults_list, loader.ConfigLoaderImpl._compose_config_from_defaults_list
    listed, merged = {}, {}

    def cached_list(repo, config_name, overrides_list, **options):
        if _has_folders_of_a_test(repo):
            return list_files(repo, config_name, overrides_list, **options)
        values = Overrides(repo, overrides_list).config_overrides
        groups = tuple(override.input_line for override in overrides_list if override not in values)
        key = config_name, groups, *options.values()
        if key not in listed:
            listed[key] = list_files(repo, config_name, overrides_list, **options)
        return replace(listed[key], config_overrides=values)

    def cached_merge(self, defaults, repo):
        if _has_folders_of_a_test(repo):
            return merge_files(self, defaults, repo)
        key = tuple((default.config_path, default.package) for default in defaults)
        if key not in merged:
            merged[key] = pickle.dumps(merge_files(self, defaults, repo))
        return pickle.loads(merged[key])

    patch.setattr(loader, "create_defaults_list", cached_list)
    patch.setattr(loader.ConfigLoaderImpl, "_compose_config_from_defaults_list", cached_merge)


def _has_folders_of_a_test(repo):
    return [source.path for source in repo.get_sources() if source.scheme() == "file"] != [str(shipped("conf"))]
