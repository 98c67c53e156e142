from pnp.config.recipes import build_recipe


def test_preset_ranks_between_defaults_and_overrides(tmp_path):
    path = tmp_path / "preset.yaml"
    path.write_text("steps: 7\natoms: 9\n")
    recipe = build_recipe("dictionary", {"preset": str(path), "steps": 3})
    assert (recipe.steps, recipe.atoms, recipe.checkpoint_every) == (3, 9, 5)
