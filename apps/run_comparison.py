"""panel serve apps/run_comparison.py --args [RUNS_FOLDER] [--data DATA ...]"""

from sedlab.views.shell import app

app("compare").servable()
