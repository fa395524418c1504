"""The first pass saves work on clear shapes, and changes no answer."""

import numpy as np
import pytest
from method_solids import degrees_between

from training import fit_glance
from training.cases import Case
from training.compare_glance import glanced
from training.corpus import Entry
from upright_addon.core.best.glance import LATER_WINS, SETTLED_BELOW


def both_ways(family, form="clean"):
    case = Case(Entry(f"{family}/5000000", None), form)
    (quick, is_settled), (full, is_full_settled) = (glanced(case, None, at) for at in (SETTLED_BELOW, 0))
    assert not is_full_settled
    return quick.result, full.result, is_settled


@pytest.mark.parametrize("family", ["chair", "sofa", "lorry", "piano"])
def test_a_clear_shape_is_settled_with_the_same_answer_and_all_its_alternatives(family):
    quick, full, is_settled = both_ways(family)
    assert is_settled
    assert degrees_between(quick.up, full.up) < 0.01
    assert degrees_between(quick.front, full.front) < 0.1
    assert quick.confidence == pytest.approx(full.confidence, abs=0.1)
    assert sum(candidate.score for candidate in quick.candidates) == pytest.approx(1)
    offered = np.array([candidate.up for candidate in quick.candidates])
    assert all(np.degrees(np.arccos((offered @ c.up).max().clip(max=1))) < 15 for c in full.candidates)


@pytest.mark.parametrize(("family", "form"), [("head", "clean"), ("chair", "scanned"), ("chair", "sampled")])
def test_a_shape_whose_up_is_a_later_axis_or_a_scan_gets_the_full_analysis(family, form):
    quick, full, is_settled = both_ways(family, form)
    assert not is_settled
    assert degrees_between(quick.up, full.up) < 0.01


def test_the_fit_finds_the_numbers_that_its_examples_were_made_with():
    random = np.random.default_rng(0)
    cues, traits = random.normal(2, 3, (2000, len(LATER_WINS))), random.normal(size=(2000, 3))
    later = 1 / (1 + np.exp(-cues @ LATER_WINS))
    fitted = fit_glance.fit(list(map(fit_glance.Example, cues, later, traits, 0.8 * traits - 0.5)))
    assert fitted["LATER_WINS"] == pytest.approx(LATER_WINS, abs=0.01)
    assert [*fitted["TRAIT_SLOPES"], *fitted["TRAIT_OFFSETS"]] == pytest.approx([0.8] * 3 + [-0.5] * 3)


def test_a_chair_is_an_example_that_needs_no_later_axis_and_a_scan_is_none():
    chair = Entry("chair/5000000", None)
    assert fit_glance.example_of(Case(chair), None).later < SETTLED_BELOW
    assert fit_glance.example_of(Case(chair, "scanned"), None) is None
