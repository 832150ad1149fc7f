"""panel serve apps/data_inspector.py --args [RUNS_FOLDER] [--data DATA ...]"""

from sedlab.views.shell import app

app("data").servable()
