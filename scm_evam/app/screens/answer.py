"""The verdict, the ranking, and what the model has learnt."""

from functools import partial

from htmltools import Tag, TagList, tags
from shiny import ui

from scm_evam.analysis.by_stratum import RankingsByStratum
from scm_evam.analysis.results import Ranking
from scm_evam.app.visit import Visit
from scm_evam.app.widgets import (
    card,
    columns,
    explained,
    folded,
    notice,
    picture,
    sends,
    sentences,
    small,
    table,
    verdict_box,
)
from scm_evam.model.genotypes import NO_TARGET, names_in
from scm_evam.report import verdict, words
from scm_evam.report.plots.graph import plot_graph
from scm_evam.report.plots.ranking import draw_by_stratum, draw_ranking
from scm_evam.workflow.analysing import Analysis

_MOST_DRAWN = 24


def layout() -> Tag:
    return ui.output_ui("answer")


def serve(visit: Visit) -> None:
    visit.screen("answer", _verdict)
    visit.pane("ranking", "Drawing", lambda: [partial(_details, visit.analysis())])


def _verdict(analysis: Analysis) -> TagList:
    ranking = analysis.ranking
    onward = tags.button(sends("go_to", "treatment"), "Try a treatment", class_="btn btn-primary")
    return explained(
        verdict_box(verdict.answer(ranking)),
        [notice(sentence) for sentence in verdict.cautions(ranking)],
        grounds(analysis),
        ui.output_ui("ranking"),
        tags.p(onward),
    )


def grounds(analysis: Analysis) -> Tag:
    ranking, sampled = analysis.ranking, words.when_sampled(analysis.model)
    return small(
        f"The aim is {words.aim(ranking)}. An effect is the change in the {ranking.description} "
        "when no cell with the target's alteration survives. ",
        sampled and f"Tumours are sampled {sampled}. ",
        " ".join(verdict.grounds(ranking)),
    )


def ranking_card(title: str, ranking: Ranking) -> Tag:
    return card(
        title,
        picture(
            partial(draw_ranking, ranking), "The dashed line is what happens with no new treatment."
        ),
        folded(
            "The numbers",
            table(words.for_people(ranking).drop(columns=["rank", "value"])),
            small(
                " ".join([f"{NO_TARGET} is {words.no_target(ranking)}.", *words.footnotes(ranking)])
            ),
        ),
    )


def _details(analysis: Analysis) -> TagList:
    model, strata = analysis.model, analysis.by_stratum
    genes = None if len(model.genes) <= _MOST_DRAWN else targets_of(analysis)[:_MOST_DRAWN]
    graph = card(
        "Which genes lead to which",
        picture(
            partial(plot_graph, model, genes=genes),
            "An arrow means that one gene changes how readily another is gained.",
            has_wide_form=True,
        ),
    )
    by_stratum = None if strata is None else _by_stratum(strata, analysis.ranking)
    return TagList(by_stratum, columns(ranking_card("Every target", analysis.ranking), graph))


def _by_stratum(strata: RankingsByStratum, overall: Ranking) -> Tag:
    numbers = table(words.side_by_side(strata, overall))
    return card(
        f"By {strata.covariate}",
        sentences(verdict.verdict_by_stratum(strata)),
        picture(partial(draw_by_stratum, strata), "A percentage is a share of the patients."),
        folded("The numbers", numbers, small("* marks a contender.")),
    )


def targets_of(analysis: Analysis) -> list[str]:
    """Every gene, those of the best targets first."""
    ranked = (
        gene for target in analysis.ranking.table.index.drop(NO_TARGET) for gene in names_in(target)
    )
    return list(dict.fromkeys([*ranked, *analysis.model.genes]))
