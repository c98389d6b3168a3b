from django.apps import AppConfig

from captioning.jobs.kinds import MODELS, QUICK, register


class CaptioningConfig(AppConfig):
    name = "captioning"

    def ready(self) -> None:
        register("preview", QUICK, "captioning.importing.previews:look")
        register("import-dataset", QUICK, "captioning.importing.datasets:import_dataset")
        register("import-references", QUICK, "captioning.importing.references:import_references")
        register("import-system", QUICK, "captioning.importing.systems:import_system")
        register("import-scores", QUICK, "captioning.importing.scores:import_scores")
        register("score", QUICK, "captioning.scoring:score_systems")
        register("score-learned", MODELS, "captioning.scoring:score_systems")
        register("generate", MODELS, "captioning.generating:generate")
        register("generate-chunk", MODELS, "captioning.generating:generate_chunk")
        register("train", MODELS, "captioning.training:train")
        register("try", MODELS, "captioning.trying:try_photograph")
        register("import-model", QUICK, "captioning.sharing:import_model")
