from pnp.config.tasks import build_simulated_tasks


def test_shared_setting_applies_only_to_tasks_that_use_it():
    tasks = build_simulated_tasks({"name": ["deblur", "superres", "spc"], "size": 5, "rate": [0.1, 0.2]}, 0)
    assert [task.label for task in tasks] == ["size=5", "factor=2", "rate=0.1", "rate=0.2"]
