"""panel serve apps/inside_a_network.py --args [RUNS_FOLDER] [--data DATA ...]"""

from sedlab.views.shell import app

app("inside").servable()
