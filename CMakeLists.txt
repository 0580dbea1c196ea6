cmake_minimum_required(VERSION 3.20)
project(mete VERSION 0.1.0 LANGUAGES C)

option(METE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(METE_FUZZ "With METE_SANITIZE and clang: build the harnesses for libFuzzer" OFF)
option(METE_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.68)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
    yaml-0.1 jansson>=2.13 sqlite3>=3.34 libevent_extra libevent_core zlib libzstd)
include(cmake/light_start.cmake)

add_compile_definitions(_GNU_SOURCE METE_VERSION="${PROJECT_VERSION}"
    GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68)
# Fused multiply-add would make priorities, and so schedules, differ between machines.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes
    -Wmissing-prototypes -Wvla -Wno-missing-field-initializers)
if(METE_WERROR)
    add_compile_options(-Werror)
endif()
if(METE_SANITIZE)
    add_compile_options(-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
else()
    add_compile_options(-O2 -g)
endif()
if(METE_FUZZ)
    # clang's check of pointers also objects to NULL + 0, which is how an empty array ends.
    add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow)
endif()
add_link_options(-Wl,--as-needed)
include_directories(src "${CMAKE_BINARY_DIR}/generated")

# The pure layers are a library of their own, so that `make lint` can read what they call.
file(GLOB_RECURSE pure_sources CONFIGURE_DEPENDS
    src/base/*.c src/model/*.c src/bank/*.c src/engine/*.c)
add_library(mete_pure STATIC ${pure_sources})
target_link_libraries(mete_pure PUBLIC PkgConfig::GLIB m)
# The engine is many small functions in many files, and inlining across them saves a quarter of a
# replay. The objects keep their plain code too, which spares each test program a long link. The code
# that handles each row of a history is treated alike.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND NOT METE_SANITIZE)
    file(GLOB row_sources CONFIGURE_DEPENDS src/formats/jobs/*.c src/analysis/*.c src/replay/*.c
        src/replay/calibration/*.c)
    set_source_files_properties(${pure_sources} ${row_sources} PROPERTIES
        COMPILE_OPTIONS "-O3;-flto;-ffat-lto-objects")
    target_link_options(mete_pure INTERFACE
        $<IF:$<BOOL:$<TARGET_PROPERTY:OPTIMIZES_ENGINE>>,-flto=auto,-fno-lto>)
endif()

file(GLOB_RECURSE driver_sources CONFIGURE_DEPENDS src/*.c)
list(REMOVE_ITEM driver_sources ${pure_sources} "${CMAKE_SOURCE_DIR}/src/cli/main.c")
add_library(mete_drivers STATIC ${driver_sources})
target_link_libraries(mete_drivers PUBLIC mete_pure PkgConfig::LIBRARIES Threads::Threads
    ${CMAKE_DL_LIBS})

include(cmake/generated.cmake)

add_executable(mete src/cli/main.c)
target_link_libraries(mete PRIVATE mete_drivers mete_pure ${archives} ${glib_archives})
target_link_options(mete PRIVATE $<$<BOOL:${PACKS_RELOCATIONS}>:-Wl,-z,pack-relative-relocs>)
set_target_properties(mete PROPERTIES OPTIMIZES_ENGINE ON
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")

# Packages are passed on, and GLib's licence, the LGPL, lets whoever gets one replace GLib. So their
# program uses the system's.
add_executable(packaged_mete EXCLUDE_FROM_ALL src/cli/main.c)
target_link_libraries(packaged_mete PRIVATE mete_drivers mete_pure ${archives})
set_target_properties(packaged_mete PROPERTIES OPTIMIZES_ENGINE ON OUTPUT_NAME mete
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/packaged")

# Slurm's and PBS's commands are links to the program, kept out of bin so that they shadow nothing unasked.
set(slurm_folder "${CMAKE_BINARY_DIR}/libexec/mete/slurm")
file(MAKE_DIRECTORY "${slurm_folder}")
foreach(name sacct sacctmgr sbatch scancel scontrol sinfo sprio squeue srun sshare
        salloc sattach sbcast scrontab sdiag seff sgather sreport sstat strigger)
    file(CREATE_LINK ../../../bin/mete "${slurm_folder}/${name}" SYMBOLIC)
endforeach()
set(pbs_folder "${CMAKE_BINARY_DIR}/libexec/mete/pbs")
file(MAKE_DIRECTORY "${pbs_folder}")
foreach(name checkjob pbsnodes qalter qdel qhold qrls qstat qsub showq showstart)
    file(CREATE_LINK ../../../bin/mete "${pbs_folder}/${name}" SYMBOLIC)
endforeach()

include(cmake/install.cmake)

add_subdirectory(bench)
enable_testing()
add_subdirectory(tests)
