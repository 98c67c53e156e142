from pnp.demos.inputs import DemoInputs


def test_initial_control_value_is_an_option(sections):
    for section in sections.values():
        assert all(initial in options for options, initial in section.resolve_controls(DemoInputs()).values())
