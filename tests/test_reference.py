"""docs/reference.md is up to date and complete."""

from dataclasses import MISSING

import pytest
import reference
import yaml
from setting_descriptions import (
    collect_defaults,
    collect_settings,
    get_config_path,
    list_config_names,
    parse_comments,
)

import pnp

CONFIG_FILES = [(group, name) for group in reference.GROUPS for name in list_config_names(group)]


@pytest.mark.slow
def test_page_is_up_to_date():
    page = reference.PAGE_PATH.read_text(encoding="utf-8")
    assert page == reference.render_page(), "run `python tests/tools/reference.py`"


def test_page_lists_every_public_name():
    assert sorted(" ".join(reference.TOPICS.values()).split()) == sorted(pnp.__all__)


@pytest.mark.parametrize(("group", "name"), CONFIG_FILES)
def test_every_setting_has_description(group, name):
    assert [setting.name for setting in collect_settings(group, name) if not setting.description] == []


@pytest.mark.parametrize(("group", "name"), CONFIG_FILES)
def test_every_description_has_setting(group, name):
    defined_elsewhere = {"task.rate"} if name == "rank" else set()
    assert {
        setting.name for setting in collect_settings(group, name) if setting.default is MISSING
    } == defined_elsewhere


@pytest.mark.parametrize(("group", "name"), CONFIG_FILES)
def test_commented_default_matches_code(group, name):
    commented_defaults = parse_comments(get_config_path(group, name))[1]
    documented = {key: yaml.safe_load(text) for key, text in commented_defaults.items()}
    defaults = collect_defaults(group, name)
    assert documented == {key: defaults[key] for key in documented}
