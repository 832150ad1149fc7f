"""panel serve apps/error_browser.py --args [RUNS_FOLDER] [--data DATA ...]"""

from sedlab.views.shell import app

app("errors").servable()
