name: labkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - ipywidgets>=8.1
  - jupyterlab>=4.2
  - jupytext>=1.16
  - matplotlib-base>=3.9
  - nbgrader>=0.9.5,<0.10
  - numba>=0.61
  - numpy>=2.0
  - pandas>=2.2
  - rich>=13
  - scikit-learn>=1.6
  - scipy>=1.14
  - seaborn-base>=0.13
  - tqdm>=4.66
  - typer>=0.16
  - pip
  - pip:
      - .
