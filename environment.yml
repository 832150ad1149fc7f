# From the checkout: conda env create -f environment.yml && conda activate sedlab
name: sedlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pytorch-cpu=2.13.0  # or pytorch-gpu
  - pip:
      - -c constraints.txt
      - -e .[crnn,cluster,lab,test]
