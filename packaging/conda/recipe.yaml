# `make conda-package` builds this. The package holds mete alone: conda brings each library as a
# package of its own, with its licence.
package:
  name: mete
  version: 0.1.0

source:
  path: ../..

build:
  script:
    - >-
      cmake -S . -B build-package -G Ninja ${CMAKE_ARGS} -DMETE_STATIC_LIBRARIES=OFF
      -DMETE_PMIX=OFF -DCMAKE_INSTALL_PREFIX="$PREFIX"
    - cmake --build build-package --target mete -j "$CPU_COUNT"
    - cmake --install build-package --strip
    # Without root there is no use for it.
    - rm -r "$PREFIX/lib/systemd"

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
    - cmake
    - ninja
    - pkg-config
  host:
    - glib
    - jansson
    - libevent
    - libhwloc
    - libsqlite
    - libxml2-devel # hwloc's pkg-config file names it
    - yaml
    - zlib
    - zstd

tests:
  - script:
      - mete simulate --policy "$PREFIX/share/mete/examples/campus.yaml" "$PREFIX/share/mete/examples/campus.csv"

about:
  summary: Batch scheduler that shares a machine or a Slurm cluster fairly
