"""panel serve apps/detector_tuning.py --args [RUNS_FOLDER] [--data DATA ...]"""

from sedlab.views.shell import app

app("tuning").servable()
