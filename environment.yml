# Python, PyTorch (a CUDA build where there is a GPU) and the libraries that pip cannot install.
# `make` then adds Beamsight and the rest of pyproject.toml with pip.
name: beamsight
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pytorch
  - torchvision
  - numpy
  - scipy
  - pyarrow
  # Sionna RT on the CPU
  - libllvm20
  # Open3D, on Linux
  - libusb
  - libudev1
  - libgl
  - libegl
  # Blender, on Linux
  - mesalib
  - libxkbcommon
  - xorg-libxi
  - xorg-libsm
  - xorg-libxrender
  - xorg-libxfixes
