# A user runs `mete` once for every job, and loading shared libraries would be most of its time.
# So those that have an archive are linked in, and hwloc, which only a scheduler needs, is loaded
# when it is wanted.
option(METE_STATIC_LIBRARIES "Link libraries into the program, so that it starts sooner" ON)

# Sets `variable` to the archives of the libraries that pkg_check_modules found under `prefix`. An
# archive may need another, so it is all of them or none.
function(find_archives prefix variable)
    set(names ${${prefix}_STATIC_LIBRARIES})
    list(REMOVE_ITEM names c m dl rt pthread atomic)
    set(found "")
    foreach(name IN LISTS names)
        find_library(archive_of_${name} "lib${name}.a" HINTS ${${prefix}_LIBRARY_DIRS})
        list(APPEND found "${archive_of_${name}}")
    endforeach()
    if(found MATCHES "NOTFOUND" OR NOT METE_STATIC_LIBRARIES OR METE_SANITIZE)
        set(found "")
    endif()
    set(${variable} "${found}" PARENT_SCOPE)
endfunction()
find_archives(LIBRARIES archives)
find_archives(GLIB glib_archives)

# Every start reads the program's relocations. It takes glibc 2.36 to read them packed, and a linker
# does not always notice an older one.
include(CheckCSourceRuns)
set(CMAKE_REQUIRED_QUIET ON)
set(CMAKE_REQUIRED_LINK_OPTIONS -Wl,-z,pack-relative-relocs -Wl,--fatal-warnings)
check_c_source_runs("int n; int *volatile p = &n; int main(void) { return p != &n; }" PACKS_RELOCATIONS)
unset(CMAKE_REQUIRED_LINK_OPTIONS)

# The name with the major version alone, which outlasts an upgrade of the library.
pkg_check_modules(HWLOC REQUIRED hwloc>=2)
list(GET HWLOC_LINK_LIBRARIES 0 hwloc_library)
file(REAL_PATH "${hwloc_library}" hwloc_library)
string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" hwloc_library "${hwloc_library}")
set_source_files_properties(src/os/hwloc_library.c PROPERTIES
    COMPILE_DEFINITIONS HWLOC_LIBRARY="${hwloc_library}")
include_directories(SYSTEM ${HWLOC_INCLUDE_DIRS})

# Only srun loads libpmix, and it does without where that is not installed.
option(METE_PMIX "Let srun start programs of Open MPI, which takes the headers of PMIx" ON)
if(METE_PMIX)
    pkg_check_modules(PMIX REQUIRED pmix>=3)
    list(GET PMIX_LINK_LIBRARIES 0 pmix_library)
    file(REAL_PATH "${pmix_library}" pmix_library)
    string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" pmix_library "${pmix_library}")
    list(TRANSFORM PMIX_INCLUDE_DIRS PREPEND "-isystem" OUTPUT_VARIABLE pmix_options)
    set_source_files_properties(src/cli/slurm_compat/steps/pmix_host.c PROPERTIES
        COMPILE_DEFINITIONS PMIX_LIBRARY="${pmix_library}" COMPILE_OPTIONS "${pmix_options}")
endif()
