from pnp.pipeline.ranking import RankingRow
from pnp.report.ranking import build_ranking_table


def test_notes_name_components_and_failures():
    rows = [
        RankingRow("cnn", error=0.1, gap=0, prior="cnn_iterate", weights="41c7aa8e", solver="admm"),
        RankingRow("tv", error=0.2, gap=0.1, prior="tv", solver="pgd"),
        RankingRow("other", status="failed: diverged"),
    ]
    assert build_ranking_table(rows, "title", uses_sure=False).notes[1:] == [
        "Ran: cnn_iterate + admm for cnn; tv + pgd for tv.",
        "Weights: 41c7aa8e for cnn.",
        "other failed: diverged",
    ]
