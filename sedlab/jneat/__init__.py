"""J-NEAT (Kroos and Plumbley, section 2.2): arrays in, ensembles of tiny networks out."""
