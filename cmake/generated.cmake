# Headers made from the tree. file(CONFIGURE) leaves one alone when its content is unchanged.

# command_list.h: COMMAND(name) for each file in src/cli/commands.
file(GLOB command_files CONFIGURE_DEPENDS src/cli/commands/*.c)
set(command_list "")
foreach(file IN LISTS command_files)
    get_filename_component(name "${file}" NAME_WE)
    string(APPEND command_list "COMMAND(${name})\n")
endforeach()
file(CONFIGURE OUTPUT generated/command_list.h CONTENT "@command_list@" @ONLY)

# preset_list.h: PRESET("name", "text") for each file in presets, so the program needs no data files.
file(GLOB preset_files CONFIGURE_DEPENDS presets/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files})
set(preset_list "")
foreach(file IN LISTS preset_files)
    get_filename_component(name "${file}" NAME_WE)
    file(READ "${file}" bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" text "${bytes}")
    string(APPEND preset_list "PRESET(\"${name}\", \"${text}\")\n")
endforeach()
file(CONFIGURE OUTPUT generated/preset_list.h CONTENT "@preset_list@" @ONLY)
