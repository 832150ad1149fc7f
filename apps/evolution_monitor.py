"""panel serve apps/evolution_monitor.py --args [RUNS_FOLDER] [--data DATA ...]"""

from sedlab.views.shell import app

app("monitor").servable()
