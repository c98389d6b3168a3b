from django.apps import AppConfig

from captioning.jobs.kinds import MODELS, QUICK, register


class CaptioningConfig(AppConfig):
    name = "captioning"

    def ready(self) -> None:
        register("import-dataset", QUICK, "captioning.importing:import_dataset")
        register("import-system", QUICK, "captioning.importing:import_system")
        register("import-scores", QUICK, "captioning.own_metrics:import_scores")
        register("score", QUICK, "captioning.scoring:score_systems")
        register("generate", MODELS, "captioning.generating:generate")
        register("train", MODELS, "captioning.training:train")
