from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils.timezone import now

from annotations.assignment import next_assignment
from annotations.invitations import invite
from annotations.models import Assignment, Item, Rating
from annotations.recording import Answer, record_ratings
from annotations.studies import close_study
from annotations.tables import counted_ratings
from captioning.formats import InputError
from tests.support import answers, rate_everything


def expire():
    Assignment.objects.update(lease_ends=now() - timedelta(seconds=1))


def ratings_an_item(study):
    return set(Counter(counted_ratings(study).values_list("showing__item", "criterion")).values())


@pytest.mark.django_db(transaction=True)
def test_simultaneous_annotators_give_exactly_the_ratings_asked_for(study):
    def work(rater):
        rate_everything(rater)
        connection.close()

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(work, invite(study, 10)))
    assert study.progress() == (8, 8)
    assert ratings_an_item(study) == {2}
    assert Rating.objects.count() == Item.objects.count() * 4 * 2


def test_no_rater_counts_twice_for_an_item(study):
    rate_everything(invite(study, 1)[0])
    assert (study.progress(), ratings_an_item(study)) == ((4, 8), {1})


def test_each_annotator_gets_an_order_of_their_own(study):
    for rater in invite(study, 2):
        rate_everything(rater)
    orders = [tuple(a.showings.values_list("item", flat=True)) for a in Assignment.objects.all()]
    assert len(set(orders)) > 4


def test_an_expired_lease_goes_to_someone_else_and_late_work_stays_out_of_the_results(study):
    leaver, first, second = invite(study, 3)
    left = next_assignment(leaver)
    rate_everything(first)
    rate_everything(second)
    assert study.progress() == (7, 8)
    expire()
    rate_everything(second)
    for stage in (1, 2, 3):
        record_ratings(left, stage, answers(left), confirm=True)
    assert (study.progress(), ratings_an_item(study)) == ((8, 8), {2})
    assert Rating.objects.filter(showing__assignment=left).count() == left.showings.count() * 4
    assert next_assignment(leaver) is None


def test_an_expired_lease_that_nobody_took_is_still_good(study):
    (rater,) = invite(study, 1)
    first = next_assignment(rater)
    expire()
    assert next_assignment(rater) == first


@pytest.fixture
def assignment(study):
    return next_assignment(invite(study, 1)[0])


def test_the_last_answer_sent_is_the_one_rating(assignment):
    for value in (1, 3):
        record_ratings(assignment, 1, answers(assignment, lambda *_, v=value: v), confirm=False)
    assert list(Rating.objects.values_list("value", flat=True)) == [3] * len(answers(assignment))


def test_a_confirmed_stage_is_locked_and_a_double_click_is_harmless(assignment):
    given, changed = answers(assignment), answers(assignment, lambda *_: 3)
    for _ in range(2):
        record_ratings(assignment, 1, given, confirm=True)
    with pytest.raises(InputError, match="already confirmed"):
        record_ratings(assignment, 1, changed, confirm=False)
    assert (assignment.stage, set(Rating.objects.values_list("value", flat=True))) == (2, {2})


def test_bad_answers_store_nothing(assignment, study):
    given, fidelity = answers(assignment), study.criteria.get(name="fidelity").pk
    for stage, sent, cause in [
        (1, given[:-1], "Answer every question"),
        (1, [*given, Answer(1, given[0].criterion_id, 4)], "4 is not on the scale"),
        (1, [*given, Answer(1, fidelity, 2)], "not part of this stage"),
        (2, [Answer(1, fidelity, 2)], "not been revealed"),
    ]:
        with pytest.raises(InputError, match=cause):
            record_ratings(assignment, stage, sent, confirm=True)
    close_study(study)
    with pytest.raises(InputError, match="closed"):
        record_ratings(assignment, 1, given, confirm=True)
    assert not Rating.objects.exists()
