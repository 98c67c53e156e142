"""The schema of each job of the command. conf/<job>.yaml holds the defaults and documents each setting."""

from pnp.config.jobs.comparing import CompareJob, ReportJob
from pnp.config.jobs.demo import DemoJob
from pnp.config.jobs.inspection import CheckJob, ListJob
from pnp.config.jobs.restoring import PatternsJob, RankJob, RestoreJob
from pnp.config.jobs.training import TrainJob, TuneJob

SCHEMAS: dict[str, type] = {
    "compare": CompareJob,
    "restore": RestoreJob,
    "rank": RankJob,
    "tune": TuneJob,
    "train": TrainJob,
    "patterns": PatternsJob,
    "report": ReportJob,
    "demo": DemoJob,
    "list": ListJob,
    "check": CheckJob,
}
