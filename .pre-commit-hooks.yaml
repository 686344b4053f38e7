- id: trainlint
  name: trainlint
  description: Find what makes LibTorch C++ training slow or wrong
  # Runs the archive that TRAINLINT_PACKAGE names, or the trainlint on PATH. With neither, the first
  # run builds it.
  entry: dev hook
  language: script
  files: '(?i)\.(cpp|cc|cxx|c\+\+|cu|h|hpp|hh|hxx|h\+\+|cuh|inl|ipp|tpp|tcc)$'
  # One process sees all changed files and uses all cores itself.
  require_serial: true
