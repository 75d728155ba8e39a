# conda env create -f environment.yml && conda activate valuelab && valuelab lab
name: valuelab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - gymnasium>=1.2.1
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - joblib>=1.4
  - jupyter_client>=8
  - jupyterlab>=4.2
  - jupytext>=1.16
  - lazy-loader>=0.4
  - matplotlib-base>=3.9
  - nbclient>=0.10
  - nbformat>=5.10
  - numba>=0.61,<0.69
  - numpy>=2.0
  - platformdirs>=4
  - psutil>=6
  - scikit-learn>=1.5
  - scipy>=1.15
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - xlsxwriter>=3.1
  - pip
  - pip:
      - --editable .  # brings jupyterlab-deck too
