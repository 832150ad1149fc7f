"""panel serve apps/salience_explorer.py --args [RUNS_FOLDER] [--data DATA ...]"""

from sedlab.views.shell import app

app("salience").servable()
