"""panel serve apps/label_corrections.py --args [RUNS_FOLDER] [--data DATA ...]"""

from sedlab.views.shell import app

app("corrections").servable()
