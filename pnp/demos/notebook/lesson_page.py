"""The marimo notebook that displays any lesson: `marimo run lesson_page.py -- --lesson NAME`."""

# marimo reads the cells' names from their signatures, and rewrites them without annotations.
# mypy: allow-untyped-defs
import marimo

app = marimo.App(width="medium", app_title="pnp lesson")


@app.cell
def _():
    import marimo as mo

    from pnp.demos.widgets import LessonPage

    page = LessonPage(str(mo.cli_args()["lesson"]))
    controls = page.build_controls()
    return controls, page


@app.cell
def _(controls, page):
    page.render_lesson(controls)
    return


if __name__ == "__main__":
    app.run()
