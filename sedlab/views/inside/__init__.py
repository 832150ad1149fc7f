"""Inside a network: its activity on a recording, its synapses switched off, and its population."""
