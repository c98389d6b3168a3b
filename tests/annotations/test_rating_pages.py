from django.test import Client

from annotations.invitations import invite
from annotations.models import Item, Rating
from tests.support import answers, rate_everything


def test_each_stage_gives_away_only_its_own_evidence(study):
    client = Client()
    page = client.get(invite(study, 1)[0].invitation_path(), follow=True)
    seen = []
    for stage in (1, 2, 3):
        assignment = page.context["assignment"]
        image = client.get(f"/assignments/{assignment.pk}/image/")
        seen.append(("<img" in page.text, image.status_code, "The whole picture is" in page.text))
        for secret in ("sys-", "COCO_val", "&lt;end", "pilot"):
            assert secret not in page.text + str(image.headers)
        assert "no-store" in page["Cache-Control"]
        form = {f"answer-{a.position}-{a.criterion_id}": a.value for a in answers(assignment)}
        url = f"/assignments/{assignment.pk}/stages/{stage}/"
        page = client.post(url, form | {"confirm": ""}, follow=True)
    assert seen == [(False, 403, False), (True, 200, False), (False, 403, True)]
    assert page.context["assignment"] != assignment


def test_an_annotator_never_sees_anothers_answers(study):
    first, second = invite(study, 2)
    rate_everything(first)
    assert " checked" not in Client().get(second.invitation_path(), follow=True).text


def test_a_caption_stays_text(study):
    Item.objects.update(text="<script>alert(1)</script>")
    page = Client().get(invite(study, 1)[0].invitation_path(), follow=True).text
    assert "&lt;script&gt;alert(1)" in page
    assert "<script>alert" not in page


def test_an_answer_that_is_no_number_is_refused(study):
    client = Client()
    assignment = client.get(invite(study, 1)[0].invitation_path(), follow=True).context[
        "assignment"
    ]
    field = f"answer-1-{answers(assignment)[0].criterion_id}"
    for value in ("two", "nan"):
        assert (
            client.post(f"/assignments/{assignment.pk}/stages/1/", {field: value}).status_code
            == 409
        )
    assert not Rating.objects.exists()
