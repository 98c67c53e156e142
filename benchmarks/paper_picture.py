"""`python -m benchmarks.paper_picture` typesets a run's table and figure as docs/paper.png, with Poppler."""

import subprocess
import tempfile
from pathlib import Path

from benchmarks.worker import REPOSITORY_ROOT
from pnp.cli.main import run_command

COMPARISON_SETTINGS = ["task=[inpaint,deblur]", "task.sigma=[5/255,25/255]", "methods=[Smooth=l2,TV=tv,EPLL=epll]"]
LATEX_DOCUMENT = r"""
\documentclass[twocolumn]{article}
\usepackage{booktabs,graphicx}
\usepackage[paperwidth=7.1in,paperheight=5.1in,margin=0.15in]{geometry}
\pagestyle{empty}
\begin{document}
\renewenvironment{table}[1][]{\expandafter\def\csname @captype\endcsname{table}}{\par}
\input{run/table}
\vfill
\noindent\hfil\includegraphics[height=2.7in]{run/psnr_vs_seconds}
\newpage
\noindent\includegraphics{run/figure}
\end{document}
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        run_command(["compare", *COMPARISON_SETTINGS, "figure.images=[astronaut]", f"out={directory / 'run'}"])
        (directory / "page.tex").write_text(LATEX_DOCUMENT)
        subprocess.run(["pdflatex", "-interaction=batchmode", "-halt-on-error", "page"], cwd=directory, check=True)
        subprocess.run(
            ["pdftoppm", "-png", "-r", "170", "-singlefile", directory / "page.pdf", REPOSITORY_ROOT / "docs/paper"],
            check=True,
        )


if __name__ == "__main__":
    main()
