# Wraps the portable build's files as a conda package. make-packages sets the variables.
package:
  name: trainlint
  version: ${{ env.get("TRAINLINT_VERSION") }}

build:
  number: 0
  string: "0"
  script:
    env:
      FILES: ${{ env.get("TRAINLINT_FILES") }}
    content: cp -R "$FILES"/. "$PREFIX"
  # The programs find their files from their own place, and load nothing from the environment.
  dynamic_linking:
    binary_relocation: false
  prefix_detection:
    ignore: true

requirements:
  run:
    - __glibc >=2.28

about:
  summary: ${{ env.get("TRAINLINT_SUMMARY") }}
