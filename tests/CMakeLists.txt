# unit/ mirrors src/. Each test_NAME.c in it is one cmocka program, and the other files of a folder
# are one more, named after the folder. All may use support/, and none may skip a test.
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
    return()
endif()

add_custom_target(unit_tests)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC EXCLUDE_FROM_ALL ${support_sources})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${CMAKE_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC mete_drivers PkgConfig::CMOCKA)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.c)
foreach(source IN LISTS unit_sources)
    get_filename_component(name "${source}" NAME_WE)
    if(NOT name MATCHES "^test_")
        get_filename_component(folder "${source}" DIRECTORY)
        get_filename_component(name "${folder}" NAME)
    endif()
    if(NOT TARGET ${name})
        add_executable(${name} EXCLUDE_FROM_ALL)
        target_link_libraries(${name} PRIVATE test_support)
        add_dependencies(unit_tests ${name})
        add_test(NAME ${name} COMMAND ${name})
        set_tests_properties(${name} PROPERTIES ENVIRONMENT G_SLICE=always-malloc TIMEOUT 300
            FAIL_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
    endif()
    target_sources(${name} PRIVATE "${source}")
endforeach()

# unit/daemon/scheduler_faults/stand_ins.c takes the place of these.
foreach(function boot_id_read clock_is_synchronized clock_read hook_free hook_new hook_run
        local_launcher_new log_line witness_read witness_write)
    target_link_options(scheduler_faults PRIVATE "LINKER:--wrap=${function}")
endforeach()
# And unit/engine/engine_property/plain_candidates.c stands before these.
foreach(function candidates_resume candidates_begin candidates_next candidates_note candidates_end
        candidates_reorder_s set_back_for_starts slack_give_way rules_start_ahead)
    target_link_options(engine_property PRIVATE "LINKER:--wrap=${function}")
endforeach()
add_subdirectory(fuzz)
