import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("captioning", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Criterion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("question", models.TextField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("scale", "A scale of 2 to 7 points"),
                            ("slider", "A slider from 0 to 100"),
                            ("pair", "A choice between two captions"),
                            ("spans", "Marking errors in the caption"),
                        ],
                        default="scale",
                        max_length=10,
                    ),
                ),
                ("anchors", models.JSONField(blank=True, default=list)),
                (
                    "evidence",
                    models.CharField(
                        choices=[
                            ("none", "The caption alone"),
                            ("image", "The image"),
                            ("references", "The references"),
                        ],
                        default="none",
                        max_length=10,
                    ),
                ),
                (
                    "decoy",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("shuffled", "Shuffled words must be rated low"),
                            ("foreign", "Another image's caption must be rated low"),
                        ],
                        max_length=10,
                    ),
                ),
                ("points", models.JSONField(default=list)),
                ("stage", models.PositiveSmallIntegerField(default=1)),
            ],
            options={
                "ordering": ("stage", "pk"),
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField(blank=True)),
                (
                    "decoy",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("shuffled", "Shuffled words must be rated low"),
                            ("foreign", "Another image's caption must be rated low"),
                        ],
                        max_length=10,
                    ),
                ),
                ("source_id", models.TextField(blank=True)),
                ("scored_for", models.TextField(blank=True)),
            ],
            options={
                "ordering": ("pk",),
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("system", models.TextField(blank=True)),
                ("text", models.TextField(blank=True)),
                ("own_scores", models.JSONField(default=dict)),
                (
                    "caption",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="captioning.caption",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="annotations.item",
                    ),
                ),
            ],
            options={
                "ordering": ("pk",),
            },
        ),
        migrations.CreateModel(
            name="Rater",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("token", models.CharField(max_length=40, null=True, unique=True)),
                ("link_expires", models.DateTimeField(null=True)),
                ("revoked", models.BooleanField(default=False)),
                ("participant", models.CharField(max_length=100, null=True)),
                ("admitted", models.DateTimeField(null=True)),
                ("failed_tries", models.PositiveSmallIntegerField(default=0)),
                ("excluded", models.TextField(blank=True)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="raters",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ("pk",),
            },
        ),
        migrations.CreateModel(
            name="Sample",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField(null=True)),
                ("withdrawn", models.BooleanField(default=False)),
                ("in_draw", models.CharField(blank=True, max_length=10)),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="captioning.image",
                    ),
                ),
            ],
            options={
                "ordering": ("pk",),
            },
        ),
        migrations.AddField(
            model_name="item",
            name="sample",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="items",
                to="annotations.sample",
            ),
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("work", "Work"),
                            ("check", "Check"),
                            ("repeat", "Repeat"),
                            ("practice", "Practice"),
                        ],
                        default="work",
                        max_length=10,
                    ),
                ),
                ("part", models.PositiveSmallIntegerField(default=0)),
                ("stage", models.PositiveSmallIntegerField(default=1)),
                ("started", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished", models.DateTimeField(null=True)),
                (
                    "skipped",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("broken", "The image is broken"),
                            ("cannot-judge", "I cannot judge this"),
                            ("offensive", "It is offensive"),
                        ],
                        max_length=20,
                    ),
                ),
                ("comment", models.TextField(blank=True)),
                ("seconds", models.FloatField(default=0)),
                (
                    "repeats",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="repeat",
                        to="annotations.assignment",
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="annotations.rater",
                    ),
                ),
                (
                    "sample",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="annotations.sample",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Showing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("work", "Work"),
                            ("check", "Check"),
                            ("repeat", "Repeat"),
                            ("practice", "Practice"),
                        ],
                        default="work",
                        max_length=10,
                    ),
                ),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="showings",
                        to="annotations.assignment",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="showings",
                        to="annotations.item",
                    ),
                ),
                (
                    "other_item",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="annotations.item",
                    ),
                ),
            ],
            options={
                "ordering": ("position",),
            },
        ),
        migrations.CreateModel(
            name="Rating",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("value", models.FloatField()),
                ("error_spans", models.JSONField(null=True)),
                ("contest", models.JSONField(null=True)),
                ("passed", models.BooleanField(null=True)),
                ("seconds", models.FloatField(null=True)),
                ("saved", models.DateTimeField(auto_now=True)),
                (
                    "criterion",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="ratings",
                        to="annotations.criterion",
                    ),
                ),
                (
                    "showing",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="ratings",
                        to="annotations.showing",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Slot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("part", models.PositiveSmallIntegerField(default=0)),
                ("lease_ends", models.DateTimeField(null=True)),
                ("filled", models.BooleanField(default=False)),
                (
                    "holder",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="slot",
                        to="annotations.assignment",
                    ),
                ),
                (
                    "sample",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="slots",
                        to="annotations.sample",
                    ),
                ),
            ],
            options={
                "ordering": ("pk",),
            },
        ),
        migrations.AddField(
            model_name="assignment",
            name="vacated",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="annotations.slot",
            ),
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("published", models.BooleanField(default=False)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("opened_with", models.PositiveIntegerField(null=True)),
                ("looked_at", models.PositiveIntegerField(default=0)),
                ("stopped_at", models.PositiveIntegerField(null=True)),
                ("crowd_token", models.CharField(max_length=40, null=True, unique=True)),
                ("link_expires", models.DateTimeField(null=True)),
                ("lower_is_better", models.JSONField(default=list)),
                ("origin", models.TextField(blank=True)),
                ("name", models.CharField(help_text="Annotators never see it.", max_length=100)),
                (
                    "hidden_human",
                    models.BooleanField(
                        default=False,
                        help_text="Hold one reference of each image out, and rate it as the system “human”.",
                    ),
                ),
                (
                    "images",
                    models.IntegerField(
                        blank=True,
                        default=100,
                        help_text="Drawn at random from those that every chosen system covers.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="images",
                    ),
                ),
                (
                    "raters_an_item",
                    models.IntegerField(
                        blank=True,
                        default=1,
                        help_text="More images buy more precision than more raters do.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="raters an item",
                    ),
                ),
                (
                    "overlap",
                    models.IntegerField(
                        blank=True,
                        default=0,
                        help_text="The share of images with extra raters. Agreement needs two.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="overlap, %",
                    ),
                ),
                (
                    "extra_raters",
                    models.IntegerField(
                        default=1,
                        help_text="On each of those images.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="extra raters",
                    ),
                ),
                (
                    "seed",
                    models.IntegerField(
                        default=0,
                        help_text="The same seed draws the same images.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(2147483647),
                        ],
                        verbose_name="seed",
                    ),
                ),
                (
                    "stop_early",
                    models.BooleanField(
                        default=False,
                        help_text="Close once the comparisons are settled. A study that runs to its end then has intervals 14% wider, and cannot be extended.",
                    ),
                ),
                (
                    "precision",
                    models.IntegerField(
                        default=0,
                        help_text="Of the scale: a comparison whose interval reaches no further either way counts as done.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="or once within, %",
                    ),
                ),
                (
                    "design",
                    models.CharField(
                        choices=[
                            ("staged", "Staged: one kind of evidence after another"),
                            ("independent", "Independent: different people rate each stage"),
                            ("at-once", "All at once"),
                            ("imported", "Imported"),
                        ],
                        default="staged",
                        max_length=20,
                    ),
                ),
                (
                    "first_evidence",
                    models.CharField(
                        choices=[("image", "The image"), ("references", "The references")],
                        default="image",
                        help_text="Reading the references first pulls fidelity toward the metrics under test.",
                        max_length=10,
                        verbose_name="first evidence",
                    ),
                ),
                ("main_comparison", models.JSONField(blank=True, null=True)),
                (
                    "instructions",
                    models.TextField(blank=True, help_text="Shown before the first image."),
                ),
                (
                    "consent",
                    models.TextField(blank=True, help_text="What each annotator must agree to."),
                ),
                (
                    "comprehension",
                    models.BooleanField(
                        default=False,
                        help_text="Questions on the task, with two tries.",
                        verbose_name="comprehension check",
                    ),
                ),
                (
                    "quiz",
                    models.TextField(
                        blank=True,
                        help_text="Each is a line, then the right answer, then wrong ones, then an empty line. Left empty, they are made from the criteria.",
                        verbose_name="its questions",
                    ),
                ),
                (
                    "practice",
                    models.IntegerField(
                        default=0,
                        help_text="From outside the study, with feedback.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10),
                        ],
                        verbose_name="practice images",
                    ),
                ),
                (
                    "check_every",
                    models.IntegerField(
                        default=0,
                        help_text="One in so many; 0 for none.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="images a hidden check",
                    ),
                ),
                (
                    "repeat_every",
                    models.IntegerField(
                        default=0,
                        help_text="One in so many; 0 for none.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="images a hidden repeat",
                    ),
                ),
                (
                    "cap",
                    models.IntegerField(
                        default=0,
                        help_text="0 for no cap.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="most images a person",
                    ),
                ),
                (
                    "participant_parameter",
                    models.SlugField(
                        db_index=False,
                        default="PROLIFIC_PID",
                        help_text="The part of the crowd's link that holds the participant's ID.",
                    ),
                ),
                (
                    "completion_code",
                    models.CharField(blank=True, help_text="Shown at the end.", max_length=100),
                ),
                (
                    "completion_url",
                    models.CharField(
                        blank=True,
                        help_text="Where a participant is sent at the end.",
                        max_length=500,
                        validators=[django.core.validators.URLValidator(["http", "https"])],
                        verbose_name="completion URL",
                    ),
                ),
                (
                    "cloned_from",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="clones",
                        to="annotations.study",
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="studies",
                        to="captioning.dataset",
                    ),
                ),
                ("held_out", models.ManyToManyField(related_name="+", to="captioning.reference")),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="captioning.job",
                    ),
                ),
                (
                    "reference_set",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="captioning.referenceset",
                    ),
                ),
                ("systems", models.ManyToManyField(related_name="studies", to="captioning.system")),
            ],
            options={
                "ordering": ("-pk",),
            },
        ),
        migrations.AddField(
            model_name="slot",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="slots",
                to="annotations.study",
            ),
        ),
        migrations.AddField(
            model_name="sample",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="samples",
                to="annotations.study",
            ),
        ),
        migrations.AddField(
            model_name="rater",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="raters",
                to="annotations.study",
            ),
        ),
        migrations.AddField(
            model_name="criterion",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="criteria",
                to="annotations.study",
            ),
        ),
        migrations.AddIndex(
            model_name="showing",
            index=models.Index(
                condition=models.Q(("purpose", "check")), fields=["assignment"], name="decoys"
            ),
        ),
        migrations.AddConstraint(
            model_name="showing",
            constraint=models.UniqueConstraint(
                fields=("assignment", "position"), name="showing_position"
            ),
        ),
        migrations.AddConstraint(
            model_name="rating",
            constraint=models.UniqueConstraint(fields=("showing", "criterion"), name="one_rating"),
        ),
        migrations.AddConstraint(
            model_name="rating",
            constraint=models.CheckConstraint(
                condition=models.Q(("seconds__gte", 0)), name="time_runs_forward"
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                fields=["rater", "finished", "purpose", "skipped", "seconds"], name="raters_work"
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                condition=models.Q(("comment", ""), ("skipped", ""), _negated=True),
                fields=["rater"],
                name="remarks",
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                fields=("rater", "sample", "purpose"), name="one_turn_a_rater"
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.UniqueConstraint(
                condition=models.Q(("published", True)), fields=("name",), name="study_name"
            ),
        ),
        migrations.AddIndex(
            model_name="slot",
            index=models.Index(fields=["study", "holder", "id"], name="free_slots"),
        ),
        migrations.AddIndex(
            model_name="slot",
            index=models.Index(fields=["study", "lease_ends"], name="leases"),
        ),
        migrations.AddIndex(
            model_name="slot",
            index=models.Index(condition=models.Q(("holder", None)), fields=["id"], name="unheld"),
        ),
        migrations.AddIndex(
            model_name="slot",
            index=models.Index(
                condition=models.Q(("filled", True)), fields=["study", "id"], name="filled"
            ),
        ),
        migrations.AddConstraint(
            model_name="slot",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("filled", False),
                    models.Q(("holder__isnull", False), ("lease_ends", None)),
                    _connector="OR",
                ),
                name="filled_for_good",
            ),
        ),
        migrations.AddIndex(
            model_name="sample",
            index=models.Index(fields=["study", "number"], name="sample_number"),
        ),
        migrations.AddConstraint(
            model_name="sample",
            constraint=models.UniqueConstraint(fields=("study", "image"), name="sampled_once"),
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="rater_name"),
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.UniqueConstraint(fields=("study", "user"), name="one_rater_a_person"),
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.UniqueConstraint(
                fields=("study", "participant"), name="one_rater_an_id"
            ),
        ),
        migrations.AddConstraint(
            model_name="criterion",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="criterion_name"),
        ),
    ]
